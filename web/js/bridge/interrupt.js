// A busy worker hears no message, and shared memory needs headers that static hosts lack. But it
// can ask, without waiting for its event loop, whether a blob's address is still good.

const SIGINT = 2;
const POLL_MS = 200;

/** Return an interrupt buffer for Pyodide that raises SIGINT once `address` is revoked. */
export function interruptWhenRevoked(address) {
  let nextPoll = Date.now() + POLL_MS;

  function poll() {
    if (Date.now() < nextPoll) return 0;
    const signal = isRevoked(address) ? SIGINT : 0;
    nextPoll = Date.now() + POLL_MS;
    return signal;
  }

  return {
    poll,
    get 0() {
      return poll();
    },
    // Python clears the buffer after each look.
    set 0(_) {},
  };
}

function isRevoked(address) {
  const request = new XMLHttpRequest();
  try {
    request.open("GET", address, false);
    request.send();
    return false;
  } catch {
    return true;
  }
}
