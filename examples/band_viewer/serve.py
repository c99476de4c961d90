"""Shows a file in a store with Leaflet, with a slider for each band. The page holds no key.

npm install leaflet@1     # or: sudo apt-get install libjs-leaflet
python examples/band_viewer/serve.py STORE PATH     # then open the address; Ctrl-C ends it
"""

import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from blitd_client import Client

LEAFLETS = [Path("node_modules/leaflet/dist").absolute(), Path("/usr/share/javascript/leaflet")]
PAGE = [Path(__file__).absolute().with_name(name) for name in ("index.html", "viewer.js")]
A_DAY = 86400


def serve(tiles_url: str, leaflet: Path) -> None:
    """Any web server would do: the page is static, and gets its tiles from blitd."""
    with TemporaryDirectory() as site:
        Path(site, "leaflet").symlink_to(leaflet)
        for file in PAGE:
            Path(site, file.name).symlink_to(file)
        handler = partial(SimpleHTTPRequestHandler, directory=site)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            print(f"Open http://127.0.0.1:{server.server_port}/#{tiles_url}", flush=True)
            server.serve_forever()


def main(store: str, path: str) -> None:
    leaflet = next((folder for folder in LEAFLETS if folder.is_dir()), None)
    if leaflet is None:
        sys.exit("Leaflet is missing. Run `npm install leaflet@1` here, or install libjs-leaflet.")
    with (
        suppress(KeyboardInterrupt),
        Client() as client,
        client.sources.open(store, path, ttl=A_DAY) as source,
    ):
        serve(source.link(ttl=A_DAY).tiles_url("jpg", background="#000000"), leaflet)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
