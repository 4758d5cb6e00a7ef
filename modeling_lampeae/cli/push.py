"""Publish a model's weights, code, processor and card on the Hub."""

import argparse
from typing import Any

from ..data.errors import LampeaeError
from .common import quiet_loading


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="DIR", help="a model's folder, its adapter's, or 'bundled'")
    parser.add_argument("repo", metavar="REPO", help="the repository, as OWNER/NAME")
    parser.add_argument("--private", action="store_true", default=None, help="create the repository as private")
    parser.add_argument("--prior", metavar="ID", help="the Hub id of the LLM, if training used a local copy")


def run(args: argparse.Namespace) -> int:
    from ..hub.download import pin_revision
    from ..hub.push import push
    from ..inference.loading import load_parts, own_card

    quiet_loading()
    try:
        settings: dict[str, Any] = {}
        if args.prior is not None:
            settings["prior_name"], settings["prior_revision"] = pin_revision(args.prior, None)
        model, processor = load_parts(args.model, **settings)
        if args.prior is not None and not model.config.uses_prior:
            raise LampeaeError("this model has no prior")
        commit = push([model, processor], args.repo, card=own_card(args.model), private=args.private)
    except LampeaeError, OSError:
        raise
    except Exception as error:
        # The Hub client passes on its HTTP library's errors, which share no base class with its own.
        raise OSError(f"cannot push to {args.repo}: {error}") from error
    print(commit.repo_url)
    return 0
