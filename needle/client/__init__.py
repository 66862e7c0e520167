"""A small client for needle. See docs/python.md."""

from needle.client.client import Call, Client, ClientError, Reply, Run
from needle.client.functions import tool

__all__ = ["Call", "Client", "ClientError", "Reply", "Run", "tool"]
