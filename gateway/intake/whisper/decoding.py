"""From a recording that anyone may have made, to the samples that Whisper takes."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import av
import numpy as np

RATE = 16_000
# FFmpeg goes by the content, and some of its formats are lists of other files and addresses to open.
_ONLY = {
    "format_whitelist": "ogg,matroska,mov,mp3,aac,amr,wav,flac",
    "codec_whitelist": "opus,libopus,vorbis,aac,mp3,mp3float,amrnb,amrwb,flac,alac,pcm_s16le,pcm_s24le,pcm_f32le",
    "protocol_whitelist": "none",
}
# Python 3.11 gets PyAV 18, which would refuse a title that is not UTF-8. PyAV 19 has no such argument.
_ANY_TAGS = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class Undecodable(Exception):
    pass


class TooLong(Exception):
    pass


def decode(recording: bytes, most_seconds: float) -> Any:
    """Mono, between -1 and 1."""
    resampler = av.AudioResampler("flt", "mono", RATE)
    try:
        frames = (frame for each in _frames(recording, most_seconds) for frame in resampler.resample(each))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames])
    except (av.FFmpegError, OSError, ValueError, LookupError, ZeroDivisionError) as error:
        raise Undecodable from error


def _frames(recording: bytes, most_seconds: float) -> Iterator[Any]:
    """The length is counted, since a header can lie and a browser's recording states none."""
    seconds = 0.0
    with av.open(BytesIO(recording), "r", container_options=_ONLY, **_ANY_TAGS) as container:
        for frame in container.decode(audio=0):
            if (seconds := seconds + frame.samples / frame.sample_rate) > most_seconds:
                raise TooLong
            yield frame
    yield None  # for what the resampler still holds
