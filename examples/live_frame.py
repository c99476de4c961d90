"""Shows a running simulation in a web page, which holds a link to one image and no key.

python examples/live_frame.py page.html     # then open page.html; Ctrl-C ends it
"""

import html
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from string import Template

import numpy as np

from blitd_client import Client

WIDTH, HEIGHT = 640, 360
PAGE = Template("""<!doctype html>
<meta charset="utf-8">
<title>Live frame</title>
<img alt="Two sources of waves" data-picture="$picture" data-events="$events">
<script type="module">
  const frame = document.querySelector("img");
  let isStale = false, isLoading = false;

  // One picture is fetched at a time, so a slow page skips frames instead of lagging.
  async function show() {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    while (isStale) {
      isStale = false;
      const response = await fetch(frame.dataset.picture).catch(() => null);
      if (!response?.ok) break;
      const old = frame.src;
      frame.src = URL.createObjectURL(await response.blob());
      URL.revokeObjectURL(old);
    }
    isLoading = false;
  }
  const events = new EventSource(frame.dataset.events);
  events.addEventListener("open", show);
  events.addEventListener("written", show);
</script>
""")


def waves() -> Iterator[np.ndarray]:
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    phases = [np.hypot(x - WIDTH * at, y - HEIGHT / 2) / 6 for at in (0.4, 0.6)]
    start = time.monotonic()
    while True:
        turn = 5 * (time.monotonic() - start)
        yield np.sin(phases[0] - turn) + np.sin(phases[1] - turn)
        time.sleep(1 / 30)


def main(page: str) -> None:
    with (
        suppress(KeyboardInterrupt),
        Client() as client,
        client.images.create("r_float32", WIDTH, HEIGHT, durability="scratch") as frame,
    ):
        link = frame.link(ttl=86400, window=(-2, 2), colormap="magma")
        urls = {"picture": link.render_url("jpg"), "events": link.events_url}
        Path(page).write_text(PAGE.substitute({k: html.escape(url) for k, url in urls.items()}))
        print(f"Open {Path(page).absolute().as_uri()}", flush=True)
        for field in waves():
            frame.write(field)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
