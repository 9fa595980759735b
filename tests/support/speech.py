"""People's speech, in the formats that phones send. Run as a module, it installs the recordings.

They are Asterisk's telephone prompts, from Debian: English by Allison Smith and French by June Wallack, CC BY-SA 3.0.
"""

import re
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path

from gateway.cli.steps.programs import install_missing
from gateway.config.loading import load_config
from gateway.contracts.programs import Program

RATE = 16_000
SOUNDS = Path("/usr/share/asterisk/sounds")
SPEAKERS = {"en": SOUNDS / "en_US_f_Allison", "fr": SOUNDS / "fr_CA_f_June"}
FORMATS = {
    "whatsapp": ("ogg", "libopus", 16_000, "mono", 16_000, {}),
    # As a browser writes it, with no length in its header.
    "webm": ("webm", "libopus", 48_000, "stereo", 64_000, {"live": "1"}),
    "m4a": ("ipod", "aac", 44_100, "mono", 64_000, {}),
    "fragmented mp4": ("mp4", "aac", 48_000, "stereo", 96_000, {"movflags": "frag_keyframe+empty_moov"}),
    "mp3": ("mp3", "libmp3lame", 44_100, "stereo", 96_000, {}),
    "wav": ("wav", "pcm_s16le", 8_000, "mono", 128_000, {}),
    "flac": ("flac", "flac", 16_000, "mono", 128_000, {}),
}
"""Container, codec, samples a second, channels, bits a second, and the container's options."""


def spoken(*names, language="en"):
    """The samples of those prompts, one after another."""
    import numpy as np
    from faster_whisper import decode_audio

    return np.concatenate([decode_audio(str(SPEAKERS[language] / f"{name}.g722")) for name in names])


def encoded(samples, format="whatsapp"):
    import av

    container, codec, rate, layout, bit_rate, options = FORMATS[format]
    with av.open(recording := BytesIO(), "w", container, container_options=options) as output:
        stream = output.add_stream(codec, rate, layout=layout, bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(samples.astype("float32")[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return recording.getvalue()


def words(text):
    return re.findall(r"\w+", text.lower())


def likeness(heard, said):
    """From 0 to 1, by words."""
    return SequenceMatcher(None, words(heard), words(said), autojunk=False).ratio()


if __name__ == "__main__":
    packages = {f"asterisk-core-sounds-{code}-g722": str(folder / "invalid.g722") for code, folder in SPEAKERS.items()}
    wanted = [Program(name, (), apt=name, probe=("test", "-f", sample)) for name, sample in packages.items()]
    install_missing(load_config(Path("/dev/null")), True, wanted)
