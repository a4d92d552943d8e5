import threading
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from huggingface_hub import InferenceClient
from huggingface_hub.errors import BadRequestError
from libretranslatepy import LibreTranslateAPI

import trivium
from trivium.runtime.streams import Streams
from trivium.serve.guards import Policy
from trivium.text.packing import Tokens

TEXT = "🐔 The river rises in the hills."


@pytest.fixture(scope="module")
def translator(tiny):
    return trivium.Translator(tiny("t5", "translate"), target="de", precision="fp32")


def test_the_hugging_face_client(server, tiny):
    def client(name):
        return InferenceClient(model=f"{server.url}/models/{name}")

    answers = client("answer").question_answering("Where?", TEXT, top_k=2, max_answer_len=5)
    assert [TEXT[one.start : one.end] for one in answers] == [one.answer for one in answers]
    assert len(answers) == 2
    entities = client(tiny("bert", "tag")).token_classification(TEXT)
    expected = trivium.pipeline(
        "ner", tiny("bert", "tag"), precision="fp32", aggregation_strategy="simple"
    )(TEXT)
    assert [(e.entity_group, e.start) for e in entities] == [
        (e["entity_group"], e["start"]) for e in expected
    ]
    translate = trivium.pipeline("translation_en_to_de", tiny("t5", "translate"), precision="fp32")
    found = client("translate").translation(
        "river", src_lang="en_XX", tgt_lang="de", generate_parameters={"max_length": 6}
    )
    assert found.translation_text == translate("river", max_length=6)[0]["translation_text"]
    with pytest.raises(BadRequestError, match="top_k"):
        client("answer").question_answering("Where?", TEXT, top_k=0)


def test_the_libretranslate_client(server, translator):
    client = LibreTranslateAPI(server.url)
    assert {"code": "en", "name": "English", "targets": ["de", "fr"]} in client.languages()
    assert client.translate("the river", "en", "de") == translator.translate("the river").text
    with pytest.raises(urllib.error.HTTPError, match="400"):
        client.translate("the river", "de", "en")
    body = {"q": ["<p>the river</p>", "12"], "source": "auto", "target": "de", "format": "html"}
    first, second = server.send("/translate", body)[1]["translatedText"]
    assert (first[:3], first[-4:], second) == ("<p>", "</p>", "12")


@pytest.mark.parametrize(
    ("path", "body", "status", "named"),
    [
        ("/v1/answer", {"question": "Who?"}, 400, "`context`"),
        ("/v1/answer", {"question": " ", "context": "a"}, 400, "question"),
        ("/v1/tag", {"text": "a", "line": True}, 400, "`line`"),
        ("/v1/tag", b"[" * 100_000, 400, "JSON"),
        ("/v1/tag", {"text": "a" * 200_000}, 413, "200,000"),
        ("/v1/translate", {"text": "a"}, 400, "`target`"),
        ("/v1/text?suffix=.pdf", b"no", 400, "the file"),
        ("/models/other/model", {"inputs": "a"}, 404, "served"),
        ("/models/tag", {"inputs": [{"a": 1}]}, 400, "`inputs`"),
        ("/models/answer", {"inputs": ["a", "b", "c"]}, 400, "`question`"),
        ("/translate", {"source": "en", "target": "de"}, 400, "`q`"),
    ],
)
def test_bad_input_names_the_field(path, body, status, named, server):
    found, reply = server.send(path, body)
    assert found == status
    assert named in reply["error"]


def test_concurrent_requests_get_their_own_results(server, tiny):
    texts = [f"\ud83d the river {'rises ' * i}" for i in range(40)]
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda text: server.send("/v1/tag", {"text": text})[1], texts))
    for reply, [expected] in zip(
        replies, trivium.Tagger(tiny("bert", "tag"), precision="fp32").tag_many(texts), strict=True
    ):
        scores = [word["score"] for word in reply["sentences"][0]["words"]]
        np.testing.assert_allclose(scores, [word.score for word in expected.words], atol=1e-4)
    assert 'trivium_requests_total{route="/v1/tag",status="200"}' in server.send("/metrics")[1]
    assert "top_k" in server.send("/docs")[1]


def test_short_requests_are_batched_and_go_before_the_rest_of_a_long_one():
    streams, ran, gate = Streams(1, 1), [], threading.Event()

    def run(sequences):
        gate.wait()
        ran.append([int(tokens.ids[0]) for tokens in sequences])
        return enumerate([1 / int(tokens.ids[0]) for tokens in sequences])

    long = [streams.submit("long", run, [Tokens(np.full(10, 9))], 10) for _ in range(5)]
    short = [streams.submit(n, run, [Tokens(np.full(2, n))], 10) for n in (1, 0, 2)]
    gate.set()
    long[-1].result()
    assert ran.index([1, 0, 2]) <= 2
    assert [short[0].result(), short[2].result()] == [[1], [0.5]]
    assert isinstance(short[1].exception(), ZeroDivisionError)


def test_other_sites_cannot_use_it(server):
    assert server.send("/v1/tag", {"text": "a"}, Origin=server.url)[0] == 200
    assert server.send("/v1/tag", {"text": "a"}, Origin="https://site.example")[0] == 403
    assert server.send("/health", Host="site.example:8000")[0] == 403
    assert Policy().accepts_host("[::1]:80") and not Policy().accepts_host("localhost.example")
    assert Policy(host="0.0.0.0").accepts_host("192.0.2.1:80")
    assert not Policy(host="0.0.0.0").accepts_host("site.example")


def test_another_address_needs_a_key(command):
    code, _, err = command("serve", "--host", "0.0.0.0")
    assert (code, "--api-key" in err) == (2, True)


def test_the_key_the_queue_and_draining(serving, tiny):
    key, body = {"Authorization": "Bearer sesame"}, {"text": "the secret river rises. " * 2000}
    with serving(
        "--tag",
        tiny("bert", "tag"),
        "--translate",
        tiny("marian", "translate"),
        "--api-key",
        "sesame",
        "--max-queue",
        1,
    ) as server:
        assert [server.send(path, {"text": "a"})[0] for path in ("/v1/tag", "/models/tag")] == [
            401,
            401,
        ]
        libre = {"q": "a", "source": "en", "target": "fr"}
        assert [server.send("/translate", libre | {"api_key": k})[0] for k in ("no", "sesame")] == [
            403,
            200,
        ]
        with ThreadPoolExecutor() as pool:
            slow = pool.submit(server.send, "/v1/translate", body, **key)
            while "trivium_open_requests 2" not in server.send("/metrics", **key)[1]:
                time.sleep(0.01)
            assert server.send("/v1/tag", {"text": "a"}, **key)[0] == 429
            server.process.terminate()
            assert slow.result()[0] == 200
        assert server.process.wait() == 0
        assert "secret" not in server.process.stderr.read()
