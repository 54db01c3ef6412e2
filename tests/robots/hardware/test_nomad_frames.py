from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonargym.robots.hardware.nomad_frames import (
    DATED_MASK,
    BadFrame,
    FrameReader,
    Opcode,
    State,
    frame,
    numbers,
    words,
)

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
requests = st.tuples(st.integers(0, 255), st.binary(max_size=60))

MAKERS_FRAMES = [
    (Opcode.VELOCITIES, words(240, -450, -450), "01 08 00 05 f0 00 c2 81 c2 81 84 5c"),
    (Opcode.ACCELERATIONS, words(300, 300, 300), "01 08 00 01 2c 01 2c 01 2c 01 91 5c"),
    (Opcode.SET_TIMEOUT, bytes([2]), "01 03 00 12 02 18 5c"),
    (
        Opcode.SET_SONAR,
        bytes([15, *range(16)]),
        "01 13 00 0f 0f 00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f aa 5c",
    ),
    (Opcode.GET_STATE, b"", "01 02 00 07 0a 5c"),
    (Opcode.STOP, b"", "01 02 00 09 0c 5c"),
    (Opcode.ZERO, b"", "01 02 00 0d 10 5c"),
]


def read_all(chunks):
    reader, found = FrameReader(), []
    for chunk in chunks:
        reader.pending += chunk
        while True:
            with suppress(BadFrame):
                if not (taken := reader.take()):
                    break
                found.append(taken)
        assert reader.wanted > 0
    return found


@pytest.mark.parametrize(("opcode", "payload", "expected"), MAKERS_FRAMES)
def test_the_makers_frames_byte_for_byte(opcode, payload, expected):
    assert frame(opcode, payload) == bytes.fromhex(expected)
    assert read_all([bytes.fromhex(expected)]) == [(opcode, payload)]


def test_a_state_is_read_in_the_makers_order():
    payload = bytes(range(20, 36)) + bytes.fromhex(
        "080001 1080 2000 8403 8503 f000 c281 c181 07 78563412 aabb"
    )
    state = State.unpack(payload)
    assert state == (
        bytes(range(20, 36)),
        0x080001,
        -16,
        32,
        900,
        901,
        240,
        -450,
        -449,
        0x12345678,
        (),
    )
    assert state.pack()[:33] == payload[:33]
    assert (
        state.pack(bytes.fromhex("0700 0200 04 0100")).hex(" ")
        == "ff ff 15 20 00 00 00 00 78 56 34 12 00 00"
    )
    with pytest.raises(BadFrame, match="39 bytes"):
        State.unpack(payload[1:])


def test_attachments_lie_between_the_ranges_and_the_bumper():
    attached = bytes.fromhex(
        "10000080 20000100 84030000 85030000 f0000000 c2010080 c1010080 00ffffff 38ffffff"
    )
    rest = bytes.fromhex("080001 1080 2000 8403 8503 f000 c281 c181 00 64000000 0000")
    payload = bytes(range(20, 36)) + 16 * attached + rest
    state = State.unpack(payload)
    assert state.attachments[15] == (
        -16,
        65568,
        900,
        901,
        240,
        -450,
        -449,
        2**32 - 256,
        2**32 - 200,
    )
    assert (state.x, state.milliseconds) == (-16, 100)
    assert state.ages == [0.3] * 16  # across the clock's wrap
    assert state.pack(DATED_MASK) == payload
    assert state.pack() == payload[:16] + rest


@quick
@given(st.lists(st.integers(-32767, 32767)))
def test_numbers_survive(values):
    assert numbers(words(*values)) == values


@quick
@given(st.lists(requests, max_size=5), st.integers(1, 20))
def test_frames_survive_any_splitting(sent, size):
    stream = b"".join(frame(*request) for request in sent)
    assert read_all(stream[start : start + size] for start in range(0, len(stream), size)) == sent


@quick
@given(requests, st.data())
def test_a_frame_with_a_wrong_byte_is_never_taken(request, data):
    corrupt = bytearray(frame(*request))
    corrupt[data.draw(st.integers(0, len(corrupt) - 1))] ^= data.draw(st.integers(1, 255))
    assert request not in read_all([corrupt])


@quick
@given(
    st.lists(
        st.binary(max_size=30)
        | st.sampled_from([b"\x01", b"\x01\x02\x00", b"\x5c", frame(7), frame(9)[:4]])
    )
)
def test_fuzz_gives_only_frames_that_were_there_and_the_reader_recovers(chunks):
    last = (5, b"the end")
    found = read_all([*chunks, bytes(5000), frame(*last)])
    assert found[-1] == last
    assert all(frame(*each) in b"".join(chunks) for each in found[:-1])
