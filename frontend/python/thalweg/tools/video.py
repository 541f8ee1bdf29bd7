"""Frames as numbered PNG files, and an MP4 or a GIF made of them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

from ..errors import TaichiRuntimeError
from ..gui import arguments
from ..gui.pictures import as_array, as_picture
from .image import imwrite

_FRAME_NAME = "%06d.png"


class VideoManager:
    """Keeps frames in `output_dir`/frames. With `automatic_build`, the videos are remade after 4, 8, 16... frames.

    `width` and `height` are the videos', and default to the first frame's. Each frame goes through the `process` method
    of `post_processor`, if there is one.
    """

    def __init__(
        self,
        output_dir: str | os.PathLike[str],
        video_filename: str | None = None,
        width: int | None = None,
        height: int | None = None,
        post_processor: Any = None,
        framerate: float = 24,
        automatic_build: bool = True,
    ) -> None:
        self._size = None if width is height is None else arguments.size("width and height", (width, height))
        self._rate = arguments.positive("framerate", framerate)
        self._stem = os.path.join(output_dir, re.sub(r"\.[A-Za-z]\w*$", "", video_filename or "video"))
        self._folder = os.path.join(output_dir, "frames")
        self._post_processor = post_processor
        self._is_automatic = automatic_build
        self._frames: list[str] = []
        os.makedirs(self._folder, exist_ok=True)

    def get_frame_directory(self) -> str:
        return self._folder

    def get_output_filename(self, suffix: str) -> str:
        return self._stem + suffix

    def write_frame(self, img: Any) -> None:
        picture = as_picture(self._post_processor.process(as_array(img)) if self._post_processor else img)
        name = os.path.join(self._folder, _FRAME_NAME % len(self._frames))
        imwrite(picture, name)
        self._frames.append(name)
        self._size = self._size or (picture.shape[0], picture.shape[1])
        if self._is_automatic and len(self._frames) >= 4 and len(self._frames).bit_count() == 1:
            self.make_video()

    def write_frames(self, images: Iterable[Any]) -> None:
        for image in images:
            self.write_frame(image)

    def clean_frames(self) -> None:
        """Removes the frames that this manager wrote. The next is the first of a new video."""
        while self._frames:
            os.remove(self._frames.pop())

    def make_video(self, mp4: bool = True, gif: bool = True) -> None:
        """An MP4 needs the program ffmpeg."""
        from ..gui import files

        if not self._frames or not self._size:
            raise TaichiRuntimeError("a video needs frames: call write_frame first")
        if gif:
            files.write_gif(self._frames, self.get_output_filename(".gif"), self._size, self._rate)
        if mp4:
            self._write_mp4(*self._size)

    def _write_mp4(self, width: int, height: int) -> None:
        import subprocess  # slow to import, and seldom needed

        # Paths are absolute, so that ffmpeg takes none for an option or a protocol.
        frames = os.path.join(os.path.abspath(self._folder).replace("%", "%%"), _FRAME_NAME)
        command = ["ffmpeg", "-nostdin", "-y", "-v", "error", "-framerate", str(self._rate), "-i", frames]
        # The folder may hold later frames of an earlier run. Players want 4:2:0 colour, which has even sides.
        command += [
            "-frames:v",
            str(len(self._frames)),
            "-vf",
            f"scale={width}:{height},crop={width & -2}:{height & -2}",
        ]
        command += ["-pix_fmt", "yuv420p", "-crf", "12", os.path.abspath(self.get_output_filename(".mp4"))]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        except FileNotFoundError:
            raise TaichiRuntimeError(
                "an MP4 needs the program ffmpeg, which is not on the PATH. "
                "For a GIF alone, use automatic_build=False and make_video(mp4=False)"
            ) from None
        if done.returncode:
            raise TaichiRuntimeError(f"ffmpeg could not make the video: {done.stderr.strip()}")
