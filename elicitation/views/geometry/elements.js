// Making elements, spelling numbers, and finding the pictures on a page.

/** Set attributes and add children. Strings become text nodes, so no word is ever read as markup. */
function filled(node, { kind, ...attributes }, children) {
  if (kind) node.setAttribute('class', kind.trim().split(/ +/).map(word => `wm-${word}`).join(' '))
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value)
    else node.setAttribute(name, value)
  }
  node.append(...children)
  return node
}

const html = (name, attributes = {}, ...children) =>
  filled(document.createElement(name), attributes, children)

const svg = (name, attributes = {}, ...children) =>
  filled(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children)

const button = (label, onclick, kind = '') =>
  html('button', { type: 'button', kind: `button ${kind}`, onclick }, label)

const clamp = (value, low, high) => Math.min(Math.max(value, low), high)
const mix = (from, to, share) => from + (to - from) * share
const between = (values, place) => mix(values[Math.floor(place)], values[Math.ceil(place)], place % 1)
const sum = values => values.reduce((total, value) => total + value, 0)
const upTo = count => Array.from({ length: count }, (_, index) => index)

/** The index of the item with the least cost. */
function cheapest(items, cost) {
  const costs = items.map(cost)
  return costs.indexOf(Math.min(...costs))
}

// These spell numbers as numerals.py does.
const spelled = (value, digits) => value.toLocaleString('en', { roundingMode: 'halfEven', ...digits })
const about = (value, digits = 2) => spelled(value, { maximumSignificantDigits: digits })
const percent = (share, digits = 2) => `${about(100 * share, digits)}%`

function amount(value) {
  if (Math.abs(value) >= 10) return spelled(value, { maximumFractionDigits: 0 })
  return about(Number(value.toFixed(9)) || 0, Math.abs(value) >= 1 ? 2 : 1)
}

const nounAfter = (shown, noun) => (shown === '1' ? noun.one : noun.many)
const counted = (shown, noun) => `${shown} ${nounAfter(shown, noun)}`

// An angle θ is in radians. Its metric is cos θ · TP + sin θ · TN, and its cost ratio is cot θ.
const RIGHT_ANGLE = Math.PI / 2
const angleOfRatio = ratio => Math.atan2(1, ratio)
const ratioOfAngle = angle => 1 / Math.tan(angle)
const angleOfThreshold = probability => Math.atan2(probability, 1 - probability)
const thresholdOfAngle = angle => Math.sin(angle) / (Math.sin(angle) + Math.cos(angle))

function degrees(angle) {
  const value = Number(((angle * 180) / Math.PI).toFixed(7)) // So that 11.25 always rounds the same way.
  return `${about(value, value >= 10 ? 3 : 2)}°`
}

/** An angle as an exchange between the two errors, with the worse one first. */
function tradeOff(angle, words) {
  const ratio = ratioOfAngle(angle)
  const [worse, milder] = ratio > 0.999 ? [words.miss, words.alarm] : [words.alarm, words.miss]
  const times = Math.max(ratio, 1 / ratio)
  if (times > 1e8) return `only ${worse.many} count`
  return `1 ${worse.one} = ${counted(about(times), milder)}`
}

/** A number that glides to each new value, and calls `moved` on the way. */
class Glide {
  constructor(value, moved) {
    Object.assign(this, { value, moved })
  }

  to(target, milliseconds = 450) {
    cancelAnimationFrame(this.frame)
    const [from, began] = [this.value, performance.now()]
    const instant = !milliseconds || matchMedia('(prefers-reduced-motion: reduce)').matches
    const advance = () => {
      const share = instant ? 1 : Math.min((performance.now() - began) / milliseconds, 1)
      this.value = share === 1 ? target : mix(from, target, share * share * (3 - 2 * share))
      this.moved()
      if (share !== 1) this.frame = requestAnimationFrame(advance)
    }
    advance()
  }
}

/** Draw every picture of these kinds that is on the page, or that is put there later. */
function drawPictures(drawers) {
  function look() {
    for (const node of document.querySelectorAll('[data-picture]:not([data-drawn])')) {
      const draw = drawers[node.dataset.picture]
      if (!draw) continue
      node.dataset.drawn = ''
      node.replaceChildren(draw(JSON.parse(node.dataset.json)))
    }
  }
  new MutationObserver(look).observe(document.documentElement, { subtree: true, childList: true })
  look()
}
