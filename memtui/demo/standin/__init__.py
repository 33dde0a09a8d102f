"""A stand-in SGME, with the shapes and quirks of the real one, for the demo and the tests."""

from memtui.demo.standin.handler import LATER, RECORDED, Request, Response, StandIn
from memtui.demo.standin.server import Server

__all__ = ["LATER", "RECORDED", "Request", "Response", "Server", "StandIn"]
