"""Faults for the loopback bucket. Each turns the right reply into a wrong one, so a write has been
applied by then, unless the fault is wrapped in `unapplied`."""

from dataclasses import replace

from support.loopback import Reply, json_reply

REASONS = {401: "authError", 403: "forbidden", 404: "notFound", 429: "rateLimitExceeded"}


def refusal(code, message, reason=None):
    detail = {"domain": "global", "reason": reason or REASONS.get(code, "backendError")}
    error = {"code": code, "message": message, "errors": [detail | {"message": message}]}
    return json_reply({"error": error}, code)


def status(code, message="Injected fault"):
    if code in (502, 504):
        return body(b"<html><title>Error</title></html>", code)
    return lambda reply: refusal(code, message)


def body(content, code=200):
    return lambda reply: Reply(code, content)


def document(content, code=200):
    return lambda reply: json_reply(content, code)


def headers(changes):
    """A header set to None is left out."""
    return lambda reply: replace(reply, headers=reply.headers | changes)


def broken(ending, share):
    def fault(reply):
        sent = -1 if share is None else int(len(reply.body) * share)
        return replace(reply, ending=ending, sent=sent)

    return fault


def cut(share=0.5):
    """Closes the connection after that share of the body, or with None before the headers."""
    return broken("close", share)


def reset(share=None):
    return broken("reset", share)


def lost():
    """The request is applied, and the connection closes with no reply."""
    return cut(None)


def unapplied(fault):
    """The fault strikes before the request has changed anything."""

    def early(reply):
        return fault(reply)

    early.is_early = True
    return early


def stall(share=0.5):
    return broken("stall", share)


def flip(share=0.5):
    def fault(reply):
        content = bytearray(reply.body)
        content[int(len(content) * share)] ^= 1
        return replace(reply, body=bytes(content))

    return fault


def slow(seconds, pieces=1):
    return lambda reply: replace(reply, pieces=pieces, pause=seconds / pieces)


def passing(chance):
    """One of the faults that a retry cures, whatever the request. A stall needs a short
    stall_timeout."""
    share = chance.random()
    statuses = [status(code) for code in (408, 429, 500, 502, 503, 504)]
    return chance.choice([*statuses, cut(share), cut(None), reset(), reset(share), stall(share)])
