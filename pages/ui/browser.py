"""What only the browser can do or tell."""

from datetime import timedelta
from urllib.parse import urlsplit

import streamlit as st

_ONE_ENTRY_A_STEP = """
// Streamlit adds an entry to the history for each part of an address that it changes. Keep one for each thing done.
export default function () {
  if (history.hasOneEntryAStep) return
  history.hasOneEntryAStep = true
  let isNewStep = false
  const isPlaying = event => event.composedPath().some(part => part.matches?.(".controls, .iterations"))
  const isEntered = event => event.type === "pointerdown" || event.target !== document.body
  for (const kind of ["pointerdown", "keydown"]) {
    addEventListener(kind, event => (isNewStep = isEntered(event) && !isPlaying(event)), true)
  }
  const push = history.pushState.bind(history)
  history.pushState = (...entry) => {
    if (isNewStep) push(...entry)
    else history.replaceState(...entry)
    isNewStep = false
  }
}
"""
_DEFER_DOWNLOADS = """
// Hold a click on a download button, ask for a run, and click again when that run's end returns the request's id.
export default function ({ data, setStateValue }) {
  const deferral = (window.downloadDeferral ??= { selectors: [] })
  if (data && data === deferral.requestId) {
    for (const selector of deferral.selectors.splice(0)) document.querySelector(selector)?.click()
  }
  const deferClick = event => {
    const container = event.target.closest?.("button")?.closest("[class*=st-key-download-]")
    if (!container || !event.isTrusted) return
    event.stopPropagation()
    const keyClass = [...container.classList].find(name => name.startsWith("st-key-download-"))
    deferral.selectors.push(`.${keyClass} button`)
    deferral.requestId = Math.random()
    setStateValue("request_id", deferral.requestId)
  }
  removeEventListener("click", deferral.listener, true)
  addEventListener("click", (deferral.listener = deferClick), true)
}
"""
_OWN_ADDRESS = """
export default function ({ data, setStateValue }) {
  const address = location.origin + location.pathname
  if (address !== data) setStateValue("address", address)
}
"""


def keep_history_short() -> None:
    st.components.v2.component("history", js=_ONE_ENTRY_A_STEP)(key="history")


@st.fragment(run_every=timedelta(days=1))
def rerun_on_reconnect() -> None:
    """Have the browser run the script when it reconnects, which it does for a page with a timed fragment.

    After a restart or a long sleep the session is new, and its controls work only once a run has read the address.
    """


def defer_downloads() -> None:
    """Start a download only after a whole run. Call this after the page is drawn.

    A button makes its file from the run that drew it, so a click straight after an edit would get the previous result.
    """
    request_id = st.session_state.get("deferred download", {}).get("request_id")
    component = st.components.v2.component("downloads", js=_DEFER_DOWNLOADS)
    component(key="deferred download", data=request_id, on_request_id_change=lambda: None)


def address(path: str) -> str:
    """With no query. Streamlit's own is the outer page's in a frame, and is cut short by some base paths."""
    guess = st.context.url or f"http://localhost:8501/{path}"
    known = st.session_state.get("own address", {}).get("address") or guess
    component = st.components.v2.component("address", js=_OWN_ADDRESS)
    component(key="own address", data=known, on_address_change=lambda: None)
    # Community Cloud shows the app in a frame whose address holds /~/+.
    return (known if urlsplit(known).scheme in ("http", "https") else guess).replace("/~/+", "")
