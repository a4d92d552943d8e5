"""The other engines. Each offers `convert`, which runs once, and `set_ups`, which are all tried."""

import os
import sys

# No telemetry: OpenVINO and NNCF fall back to stubs when this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ["NNCF_CI"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
