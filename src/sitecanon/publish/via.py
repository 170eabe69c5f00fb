"""Fetching new files through the real web server, as a crawler will."""

from collections.abc import Sequence
from hashlib import sha256

from sitecanon.errors import PublishError
from sitecanon.manifest import Shard
from sitecanon.net import Client, NetError, Response
from sitecanon.progress import Progress


def check_served(shards: Sequence[Shard], via: str, progress: Progress) -> None:
    """Raise unless the server at `via`, asked for each shard's origin, gives each shard's own bytes."""
    done = 0

    def confirm(shard: Shard, response: Response | NetError) -> None:
        nonlocal done
        fault = _fault(shard, response)
        if fault:
            raise PublishError(
                f"{shard.origin}{shard.path} could not be fetched through {via}: {fault}. "
                "Make the web server serve the release's web root, or change publish.check_via."
            )
        done += 1
        progress("Fetching through the web server", done, len(shards))

    with Client(via=via, timeout=120, concurrency=2) as client:
        client.fetch_each(((shard.origin + shard.path, shard) for shard in shards), confirm)


def _fault(shard: Shard, response: Response | NetError) -> str | None:
    """Say why a response is not the shard's file, or give None if it is."""
    if isinstance(response, NetError):
        return response.reason
    if response.status != 200:
        return f"the answer was {response.status}"
    # A server that labels a .gz file with Content-Encoding has it decoded on arrival.
    if sha256(response.body).hexdigest() not in (shard.digest, shard.content):
        return "the answer was not the file that was written"
    return None
