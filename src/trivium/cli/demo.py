import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.text import Text

import trivium
from trivium.cli import options
from trivium.cli.output import Writer, writing

_ANSWERER = "distilbert/distilbert-base-cased-distilled-squad"
_TRANSLATOR = "google-t5/t5-small"
_QUESTION = "Who looks after the lighthouse now?"
_STORY = (
    "The lighthouse on the island was built in 1868. Its last keeper left a century later. "
    "Today a group of retired fishermen looks after it, and visitors can climb the tower in summer."
)
_SENTENCE = "Ingrid Solberg left Bergen to join the Red Cross in Geneva."


def demo(
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Answer a question, tag a sentence and translate a paragraph.

    The first run downloads three models (about 1 GB). Example: trivium demo
    """
    from trivium.cli.display import show_answer, show_sentence

    with writing(None) as out:
        answerer = trivium.Answerer(_ANSWERER, device=device, precision=precision, threads=threads)
        with _section(out, "Answer", answerer):
            out.show(Text(_QUESTION))
            out.show(show_answer(answerer.answer(_QUESTION, _STORY)))

        tagger = trivium.Tagger(device=device, precision=precision, threads=threads)
        with _section(out, "Tag", tagger):
            out.show(show_sentence(tagger.tag(_SENTENCE)[0]))

        translator = trivium.Translator(
            _TRANSLATOR,
            source="en",
            target="fr",
            device=device,
            precision=precision,
            threads=threads,
        )
        with _section(out, "Translate", translator):
            out.show(Text(_STORY))
            out.show(Text(translator.translate(_STORY).text, "green"))


@contextmanager
def _section(
    out: Writer, title: str, predictor: "trivium.Answerer | trivium.Tagger | trivium.Translator"
) -> Iterator[None]:
    out.show(Text(title, "bold underline"))
    started = time.perf_counter()
    yield
    took = f"{1000 * (time.perf_counter() - started):.0f} ms"
    how = f"{predictor.checkpoint.name}, {predictor.precision} on {predictor.device}"
    out.show(Text(f"{took} with {how}\n", "dim"))
