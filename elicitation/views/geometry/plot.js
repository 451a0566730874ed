// An SVG plot that is painted afresh at each change, at the size that the page gives it.

/** A function from values to pixels. */
function scale([low, high], [start, end], log) {
  const even = log ? Math.log : value => value
  return value => mix(start, end, (even(value) - even(low)) / (even(high) - even(low)))
}

/** At most `most` round values between two ends, each with its label. */
function roundTicks({ ends: [low, high], log, spell = value => about(value, 6) }, most) {
  const within = values => values.filter(value => value >= low && high >= value)
  const multiples = steps => upTo(19).flatMap(power => steps.map(step => step * 10 ** (power - 9)))
  let values
  if (log) {
    const choices = [[1, 2, 5], [1, 3], [1]].map(steps => within(multiples(steps)))
    values = choices.find(each => most >= each.length) ?? choices[2]
    values = values.filter((_, index) => index % Math.ceil(values.length / most) === 0)
  } else {
    const step = multiples([1, 2, 5]).find(each => most > (high - low) / each)
    values = within(upTo(most + 1).map(index => (Math.ceil(low / step) + index) * step || 0))
  }
  return values.map(value => [value, spell(value)])
}

/** The part of a convex polygon where ax + by + c is not negative. */
function cutPolygon(polygon, [a, b, c]) {
  const height = ([x, y]) => a * x + b * y + c
  return polygon.flatMap((from, index) => {
    const to = polygon[(index + 1) % polygon.length]
    const share = height(from) / (height(from) - height(to))
    const crossing = from.map((value, axis) => mix(value, to[axis], share))
    return [...(height(from) >= 0 ? [from] : []), ...(0 > height(from) * height(to) ? [crossing] : [])]
  })
}

const box = ([left, right], [bottom, top]) => [[left, bottom], [right, bottom], [right, top], [left, top]]

/** A legend. Each entry is the kind of a mark, and what it means. */
const keyOf = entries =>
  html('p', { kind: 'key' }, ...entries.map(([kind, text]) => html('span', {}, html('i', { kind }), text)))

class Plot {
  /** `paint` is given this plot. It calls `axes`, and then adds shapes in the axes' units. */
  constructor(kind, label, paint) {
    this.paint = paint
    this.canvas = svg('svg', { role: 'img', 'aria-label': label })
    this.surface = html('div', { kind: 'surface' }, this.canvas)
    this.above = html('div', { kind: 'axis-title' })
    this.below = html('div', { kind: 'axis-title across' })
    this.node = html('div', { kind: `plot ${kind}` }, this.above, this.surface, this.below)
    new ResizeObserver(() => this.redraw()).observe(this.surface)
  }

  redraw() {
    this.width = this.surface.clientWidth
    this.height = this.surface.clientHeight
    if (!this.width) return // It is not on the page yet, or lies in a closed section.
    this.em = parseFloat(getComputedStyle(this.surface).fontSize)
    this.canvas.style.fontSize = `${this.em}px` // On paper it is scaled as a whole, and not redrawn.
    this.canvas.setAttribute('viewBox', `0 0 ${this.width} ${this.height}`)
    this.paint(this)
  }

  /** Each axis has `ends`, and may have a `title`, `log`, `ticks` or `spell`, and `bare` for no grid. */
  axes(across, up) {
    const { width, height, em } = this
    const upTicks = up.ticks ?? roundTicks(up, Math.max(3, Math.floor(height / em / 3.2)))
    const acrossTicks = across.ticks ?? roundTicks(across, clamp(Math.floor(width / em / 4), 3, 10))
    const widest = Math.max(0, ...upTicks.map(([, label]) => label.length))
    const [left, right] = [(0.9 + 0.55 * widest) * em, width - (across.margin ?? 1) * em]
    const [top, bottom] = [0.7 * em, height - 1.5 * em]
    this.edges = { left, right, top, bottom }
    this.x = scale(across.ends, [left, right], across.log)
    this.y = scale(up.ends, [bottom, top], up.log)
    this.above.textContent = up.title ?? ''
    this.below.textContent = across.title ?? ''

    // An inner svg element clips what falls outside the axes.
    const inside = { x: left, y: top, width: right - left, height: bottom - top }
    this.clipped = svg('svg', { ...inside, viewBox: Object.values(inside).join(' ') })
    this.canvas.replaceChildren(this.clipped)
    for (const [value, label] of acrossTicks) {
      if (!across.bare) this.line([[value, up.ends[0]], [value, up.ends[1]]], 'grid')
      this.write([this.x(value), bottom + 0.9 * em], label, 'tick')
    }
    for (const [value, label] of upTicks) {
      if (!up.bare) this.line([[across.ends[0], value], [across.ends[1], value]], 'grid')
      this.write([left - 0.4 * em, this.y(value)], label, 'tick end')
    }
  }

  pixel([x, y]) {
    return [this.x(x), this.y(y)]
  }

  /** A polyline or a polygon through pixels. */
  shape(name, pixels, kind, layer = this.clipped) {
    const known = pixels.filter(pixel => pixel.every(Number.isFinite))
    const points = known.map(pixel => pixel.map(value => value.toFixed(1))).join(' ')
    return layer.appendChild(svg(name, { kind: `${name} ${kind}`, points }))
  }

  line(points, kind) {
    return this.shape('polyline', points.map(point => this.pixel(point)), kind)
  }

  area(points, kind) {
    return this.shape('polygon', points.map(point => this.pixel(point)), kind)
  }

  rectangle(across, up, kind) {
    return this.area(box(across, up), kind)
  }

  shows(point) {
    const [[x, y], { left, right, top, bottom }] = [this.pixel(point), this.edges]
    return x >= left - 1 && right + 1 >= x && y >= top - 1 && bottom + 1 >= y
  }

  /** A circle at a pixel. Its radius is in em. */
  circle([cx, cy], kind, radius) {
    return this.canvas.appendChild(svg('circle', { kind, cx, cy, r: radius * this.em }))
  }

  dot(point, kind, radius = 0.4) {
    if (this.shows(point)) this.circle(this.pixel(point), `dot ${kind}`, radius)
  }

  /** Text at a pixel. */
  write([x, y], text, kind = '') {
    return this.canvas.appendChild(svg('text', { kind, x, y, dy: '0.35em' }, text))
  }

  /** Text beside a point, so many em right of it and above it, but never off the plot's sides. */
  label(point, text, kind = '', [right, up] = [0, 0]) {
    if (!this.shows(point)) return
    const [x, y] = this.pixel(point)
    const side = right > 0 ? 'start' : right === 0 ? '' : 'end'
    const node = this.write([x + right * this.em, y - up * this.em], text, `label ${side} ${kind}`)
    const { x: from, width } = node.getBBox()
    node.setAttribute('dx', Math.max(Math.min(from, this.width - width), this.edges.left + 2) - from)
  }

  /**
   * Follow the pointer while it is down on `target`. `begin` is called at the press, and returns
   * the function that is then given each pixel.
   */
  onDrag(begin, target = this.surface) {
    let follow
    const move = event => {
      const { left, top } = this.surface.getBoundingClientRect()
      if (target.hasPointerCapture(event.pointerId)) follow?.([event.clientX - left, event.clientY - top])
    }
    target.classList.add('wm-draggable')
    target.addEventListener('pointerdown', event => {
      event.stopPropagation()
      target.setPointerCapture(event.pointerId)
      follow = begin()
      if (event.pointerType !== 'touch') move(event) // A finger may only be about to scroll.
    })
    target.addEventListener('pointermove', move)
    target.addEventListener('pointerup', move)
  }

  /** A handle for fingers and keys. `step` is given the number of steps that a key asks for. */
  knob(label, begin, step) {
    const steps = {
      ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1,
      PageUp: 10, PageDown: -10, End: Infinity, Home: -Infinity,
    }
    function onkeydown(event) {
      if (!(event.key in steps)) return
      event.preventDefault()
      step(steps[event.key])
    }
    const range = { 'aria-valuemin': 0, 'aria-valuemax': 100, 'aria-valuenow': 0 }
    const node = html('div', { kind: 'knob', role: 'slider', tabindex: 0, 'aria-label': label, ...range, onkeydown })
    this.surface.append(node)
    this.onDrag(begin, node)
    return (pixel, share, text) => {
      this.circle(pixel, 'handle', 0.62)
      this.circle(pixel, 'handle-eye', 0.2)
      Object.assign(node.style, { left: `${pixel[0]}px`, top: `${pixel[1]}px` })
      node.setAttribute('aria-valuenow', Math.round(100 * share))
      node.setAttribute('aria-valuetext', text)
    }
  }
}
