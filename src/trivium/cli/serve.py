import signal
import sys
from typing import Annotated, Any

from typer import Option

import trivium
from trivium.cli import options
from trivium.cli.output import say
from trivium.errors import InputError


def serve(
    answer: Annotated[str | None, Option(metavar="MODEL", help="The model that answers.")] = None,
    tag: Annotated[str | None, Option(metavar="MODEL", help="The model that tags.")] = None,
    translate: Annotated[
        list[str] | None, Option(metavar="MODEL", help="A model that translates; give any number.")
    ] = None,
    host: Annotated[str, Option(help="Any address but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    api_key: Annotated[
        str | None, Option(envvar="TRIVIUM_API_KEY", help="The key that clients must give.")
    ] = None,
    no_api_key: Annotated[
        bool, Option("--no-api-key", help="Let anyone who can reach --host use the models.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, Option(help="Another name that it is reached by, such as a proxy's.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        Option(help="A site whose pages may call it, such as https://example.com."),
    ] = None,
    max_body: Annotated[int, Option(min=1, help="The largest request, in bytes.")] = 2_000_000,
    max_queue: Annotated[int, Option(min=1, help="The most requests in hand at once.")] = 128,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    threads: options.Threads = None,
) -> None:
    """Serve models over HTTP, with a web page. With none named, the default answerer and tagger.

    Example: trivium serve --tag dslim/bert-base-NER --translate google-t5/t5-small
    """
    from trivium.serve.guards import Policy, is_loopback

    if not (is_loopback(host) or api_key or no_api_key):
        raise InputError(f"other machines could reach {host}; give --api-key, or else --no-api-key")
    from trivium.serve.app import create_app, listen, run
    from trivium.serve.models import Models, ServedTranslator

    settings: Any = {"device": device, "precision": precision, "threads": threads}
    takes_defaults = not (answer or tag or translate)
    with listen(host, port) as bound:
        models = Models(
            trivium.Answerer(answer, **settings) if answer or takes_defaults else None,
            trivium.Tagger(tag, **settings) if tag or takes_defaults else None,
            [
                ServedTranslator(*trivium.Translator.of_any_pair(model, **settings))
                for model in translate or ()
            ],
        )
        for predictor in models.predictors:
            predictor.warm_up()
        policy = Policy(
            host=host,
            api_key=api_key,
            allowed_hosts=allow_host or (),
            allowed_origins=[origin.rstrip("/") for origin in allow_origin or ()],
            max_body_bytes=max_body,
            max_queue=max_queue,
        )
        app = create_app(models, policy)
        bound.listen(2048)
        say(
            f"Serving on http://{f'[{host}]' if ':' in host else host}:{bound.getsockname()[1]}",
            "bold",
        )
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Uvicorn calls it after draining
        run(app, bound)
