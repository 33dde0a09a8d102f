"""The stand-in's care signals, events and role."""

import json

from memtui.demo.standin.routing import Call, Failure, Route, without
from memtui.demo.standin.store import Json, stamp


def signals(call: Call) -> Json:
    only_open = call.values.get("unconsumed_only") == "true"
    found = [
        dict.fromkeys(("consumed_at", "consumed_by"))
        | event
        | {"payload": json.dumps(event["payload"], ensure_ascii=False)}
        for event in sorted(call.store.events.values(), key=lambda e: e["ts"], reverse=True)
        if event["type"].startswith("care_") and not (only_open and "consumed_at" in event)
    ][: int(call.values.get("limit", 50))]
    return {"signals": found, "total": len(found)}


def consume(call: Call) -> Json:
    """An unknown id answers as one that is claimed already."""
    event = call.store.events.get(call.id)
    if event is None or "consumed_at" in event:
        raise Failure(409)
    event.update(consumed_at=stamp(), consumed_by="default")
    warning = {"signal_event_id": call.id, "agent_id": "default"}
    call.store.add_signal("anomaly_warn", warning, source="care_consume")
    return {"event_id": call.id, "status": "consumed", "agent_id": "default"}


def ack(call: Call) -> Json:
    """An unknown id is accepted."""
    status = call.required("status")
    if status not in ("claimed", "acked", "failed"):
        raise Failure(400)
    receipt = {"event_id": call.id, "agent_id": "default", "status": status}
    call.store.receipts.append(receipt | {"result": call.values.get("result")})
    return receipt


def pull(call: Call) -> Json:
    """The cursor is a second and a random id, so it skips events that share a second."""
    store, subscriber = call.store, call.required("subscriber_id")
    cursor = store.cursors.get(subscriber, ("", ""))
    if last := call.values.get("last_signal_id"):
        cursor = (store.events[last]["ts"] if last in store.events else cursor[0], last)
    events = [
        without(event, "consumed_at consumed_by")
        for event in sorted(store.events.values(), key=lambda event: event["ts"])
        if (event["ts"], event["event_id"]) > cursor
    ][: call.limit(100, 1000)]
    if events:
        store.cursors[subscriber] = max((event["ts"], event["event_id"]) for event in events)
    return {"events": events, "next_cursor": store.cursors[subscriber][1] if events else None}


def active_role(call: Call) -> Json:
    return {"role_id": call.store.role and call.store.role["role_id"]}


def assemble(call: Call) -> Json:
    role = call.store.role
    found = call.item({role["role_id"]: role} if role else {})
    return found | {"persona": None, "profile_blocks": [], "care_policy": None}


ROUTES = [
    Route("GET", "/v1/admin/care/signals", signals),
    Route("POST", "/v1/admin/care/signals/{id}/consume", consume),
    Route("POST", "/v1/admin/care/signals/{id}/ack", ack),
    Route("GET", "/v1/events/pull", pull),
    Route("GET", "/v1/admin/care/active-role", active_role),
    Route("GET", "/v1/admin/roles/{id}/assemble", assemble),
]
