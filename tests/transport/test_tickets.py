"""What is refused before NIXL is opened, so these need none."""

import base64
import hashlib
import struct


def ticket(version=1):
    fields = [b"no agent's", struct.pack("<Q", 4096), struct.pack("<Q", 100), bytes(32)]
    body = b"MLNOFFER" + struct.pack("<I", version)
    body += b"".join(struct.pack("<I", len(field)) + field for field in fields)
    body += hashlib.blake2b(body, digest_size=32).digest()
    return base64.urlsafe_b64encode(body).decode().rstrip("=")


def test_a_whole_ticket_asks_for_nixl_and_changes_nothing(start_peer):
    peer = start_peer(None, "-u", "LD_LIBRARY_PATH")
    peer.set("count", b"1234")
    before = peer.saved()
    assert peer.ask("receive", ticket(), 1) == "E3480"
    assert peer.ask("receive", ticket(version=2), 1) == "E3094"
    assert peer.ask("offer") == "E3480"
    assert peer.saved() == before


def test_every_changed_letter_and_every_cut_is_refused(start_peer):
    peer, text = start_peer(None, "-u", "LD_LIBRARY_PATH"), ticket()
    damaged = [text[:i] + "AB"[text[i] == "A"] + text[i + 1 :] for i in range(len(text))]
    damaged += [text[:i] for i in range(1, len(text))] + [text + "A", text + "é"]
    assert {peer.ask("receive", each, 1) for each in damaged} == {"E3096"}
