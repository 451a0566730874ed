// What an interview needs of the browser. It is set up once for each load of the page.
window.whichmetricInterview ??= (() => {
  const PAUSE_IN_TYPING = 600
  const BRIEF_OUTAGE = 1500
  let position, typing, outage

  // The button that had the focus is gone, so a keyboard or screen reader starts from the top.
  function focusOnNewQuestion() {
    const screen = document.querySelector('[data-position]')
    if (screen?.dataset.position === position) return
    position = screen?.dataset.position
    screen?.querySelector('h1').focus({ preventScroll: true })
    if (screen) document.querySelector('.stMain').scrollTo(0, 0)
  }

  // Streamlit sends a text when its box is left, which never happens if the tab is closed.
  function sendComment() {
    const keys = { key: 'Enter', keyCode: 13, ctrlKey: true, bubbles: true }
    document.querySelector('.st-key-comment textarea')?.dispatchEvent(new KeyboardEvent('keydown', keys))
  }

  // This stands in for Streamlit's own dialog, which is written for programmers.
  const notice = document.createElement('p')
  notice.className = 'wm-offline'
  notice.setAttribute('role', 'alert')
  notice.textContent = 'The connection is lost. Your earlier answers are saved. ' +
    'Keep this page open: it goes on by itself when the connection is back.'

  // An interview never disables its buttons. Streamlit does, for as long as it has no connection.
  function followConnection() {
    if (!document.querySelector('[class*="st-key-step-"] button:disabled')) {
      outage = clearTimeout(outage)
      notice.remove()
    } else {
      outage ??= setTimeout(() => document.body.append(notice), BRIEF_OUTAGE)
    }
  }

  function look() {
    focusOnNewQuestion()
    followConnection()
  }

  const changes = { subtree: true, childList: true, attributeFilter: ['disabled'] }
  new MutationObserver(look).observe(document.body, changes)
  document.addEventListener('visibilitychange', sendComment)
  document.addEventListener('input', () => {
    clearTimeout(typing)
    typing = setTimeout(sendComment, PAUSE_IN_TYPING)
  })
  look()
  return true
})()
