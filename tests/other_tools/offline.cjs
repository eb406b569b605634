// promptfoo reports that its telemetry is off even when it is, so it gets no way to send anything.
globalThis.fetch = () => Promise.reject(new Error("offline"));
require("node:net").Socket.prototype.connect = () => {
  throw new Error("offline");
};
