"""Datasets on Confident AI. Start at client.py; wire.py converts the goldens."""

from goldenspec.cloud.client import Client, DatasetVersion, Pulled
from goldenspec.cloud.errors import CloudError

__all__ = ["Client", "CloudError", "DatasetVersion", "Pulled"]
