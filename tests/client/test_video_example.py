import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

ROOT = Path(__file__).parents[2]


def ffmpeg(*arguments, input=None):
    command = ["ffmpeg", "-v", "error", *arguments, "-f", "rawvideo", "-"]
    return subprocess.run(command, input=input, capture_output=True, check=True).stdout


def test_ffmpegs_frames_come_back_as_ffmpeg_shows_them(service, tmp_path):
    source = "testsrc2=size=320x180:rate=5:duration=1,gblur=sigma=12"
    video = ffmpeg("-f", "lavfi", "-i", source, "-pix_fmt", "nv12")
    command = [
        sys.executable,
        ROOT / "examples/video_frames.py",
        "320",
        "180",
        tmp_path / "out.npy",
    ]
    variables = os.environ | {"BLITD_URL": service.url, "PYTHONPATH": str(ROOT / "client")}
    before = service.api.usage()
    subprocess.run(command, input=video, env=variables, check=True)
    assert service.api.usage() == before

    exactly = "flags=bilinear+accurate_rnd+full_chroma_int"
    to_rgb = f"scale={exactly}:in_h_chr_pos=0:in_v_chr_pos=128,format=gbrp,scale=160:90:{exactly}"
    raw = ["-f", "rawvideo", "-pix_fmt", "nv12", "-s", "320x180", "-i", "-"]
    shown = ffmpeg(*raw, "-vf", to_rgb, "-pix_fmt", "rgb24", input=video)
    # ffmpeg works in fixed point and rounds after each step, so each of us may be one code off.
    wanted = np.frombuffer(shown, "u1").reshape(5, 90, 160, 3)
    assert_allclose(np.load(tmp_path / "out.npy").astype(int), wanted, atol=2, rtol=0)
