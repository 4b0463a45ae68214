"""The `opsieve-ray` command."""

from __future__ import annotations

import argparse
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path

from .outcomes import BAD_INPUT, NO_VERDICT, CampaignError


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} up")
        return int(text)

    return parse


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="opsieve-ray",
        usage="%(prog)s [OPTIONS] [ARGUMENTS OF opsieve check]",
        description="Runs one shard of `opsieve check` on each NPU of a Ray cluster, brings the "
        "findings back and merges them. Every node needs opsieve in the Python that runs Ray.",
        epilog="Example: opsieve-ray --device aclnn --cases 1000000 --out nightly",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--address", default="auto", help="the cluster (default: RAY_ADDRESS, else this machine's)")
    add("--shards", type=_at_least(1), metavar="N", help="how many (default: one for each NPU)")
    add("--retries", type=_at_least(0), default=3, metavar="N", help="of each shard (default: 3)")
    add("--working-dir", type=Path, metavar="DIR", help="is sent to each node, and run in there")
    add("--resume", action="store_true", help="go on with the campaign in --out")
    add("--out", type=Path, default=Path("findings"), metavar="DIR", help="(default: findings)")
    for report in ("json", "junit", "html"):
        add(f"--{report}", metavar="FILE", help="as for `opsieve merge`")
    return parser


def _run(options: argparse.Namespace, check_words: list[str]) -> int:
    if any(word.partition("=")[0] == "--shard" for word in check_words):
        raise CampaignError(BAD_INPUT, "each card gets its own --shard: give --shards N instead")
    if options.working_dir is not None and not options.working_dir.is_dir():
        raise CampaignError(BAD_INPUT, f"--working-dir: {options.working_dir} is not a folder")
    if importlib.util.find_spec("ray") is None:
        raise CampaignError(NO_VERDICT, f"Ray is not installed for {sys.executable}")
    from .driver import run_campaign

    return run_campaign(options, check_words)


def main() -> int:
    try:
        return _run(*_parser().parse_known_args())
    except CampaignError as error:
        print(f"opsieve-ray: {error.message}", file=sys.stderr)
        return error.status
    except OSError as error:
        print(f"opsieve-ray: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("opsieve-ray: no verdict: the run was interrupted", file=sys.stderr)
        return NO_VERDICT


if __name__ == "__main__":
    sys.exit(main())
