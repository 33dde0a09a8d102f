"""The SGME memory server, over HTTP."""
