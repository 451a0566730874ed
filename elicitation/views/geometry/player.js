// Back, Play and Next, with a slider between the first step and the last.

class Player {
  /** `go` is given each new step. `pause` is how many milliseconds a step lasts while it plays. */
  constructor(go, pause = 2200) {
    Object.assign(this, { go, pause })
    const byHand = step => {
      this.stop()
      this.moveTo(step)
    }
    this.back = button('Back', () => byHand(this.step - 1))
    this.next = button('Next', () => byHand(this.step + 1))
    this.toggle = button('Play', () => (this.timer ? this.stop() : this.play()), 'primary play')
    const oninput = event => byHand(event.target.valueAsNumber)
    this.slider = html('input', { type: 'range', min: 0, 'aria-label': 'Step', oninput })
    this.count = html('span')
    this.node = html('div', { kind: 'player' }, this.back, this.toggle, this.next, this.slider, this.count)
  }

  /** Show where it stands, and return the nearest step that there is. */
  set(step, last = this.last) {
    Object.assign(this, { step: clamp(step, 0, last), last })
    Object.assign(this.slider, { max: last, value: this.step })
    this.count.textContent = `${this.step} of ${last}`
    // A button that is disabled outright would lose the keyboard's focus.
    this.back.setAttribute('aria-disabled', this.step === 0)
    this.next.setAttribute('aria-disabled', this.step === last)
    return this.step
  }

  moveTo(step) {
    this.go(this.set(step))
  }

  play(atOnce = true) {
    const advance = () => {
      if (!this.node.isConnected) return this.stop()
      this.moveTo(this.step === this.last ? 0 : this.step + 1)
      if (this.step === this.last) this.stop()
    }
    this.timer = setInterval(advance, this.pause)
    this.toggle.textContent = 'Pause'
    if (atOnce) advance()
  }

  stop() {
    this.timer = clearInterval(this.timer)
    this.toggle.textContent = 'Play'
  }
}
