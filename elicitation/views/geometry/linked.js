// The linked picture: one angle and one threshold, shown as a tangent, on the scores and in counts.

/** Other axes for the feasible set, as functions of a rule's four counts. */
const RATES = {
  ROC: {
    titles: ['False alarm rate →', '↑ Recall'],
    place: ({ tp, fn, fp, tn }) => [fp / (fp + tn), tp / (tp + fn)],
  },
  'Precision and recall': {
    titles: ['Recall →', '↑ Precision'],
    place: ({ tp, fn, fp }) => [tp / (tp + fn), tp >= 0 && fp >= 0 ? tp / (tp + fp) : NaN],
  },
}
const COUNTS = 'TP and TN'
let chosenAxes = COUNTS // What if draws a new picture at each change, and the choice outlasts it.

/** The cells of the confusion matrix, each with its change from the counts `before`. */
function fourCounts(counts, words, before = counts) {
  const nouns = { fn: words.miss, tp: 'found', tn: 'rightly cleared', fp: words.alarm }
  return Object.entries(nouns).map(([key, noun]) => {
    const [shown, change] = [amount(counts[key]), counts[key] - before[key]]
    const since = Math.abs(change) > 1e-6 ? `${change > 0 ? '+' : '−'}${amount(Math.abs(change))}` : ''
    const name = `${key.toUpperCase()}: ${noun.many ? nounAfter(shown, noun) : noun}`
    return html('div', { kind: `cell ${key}` }, html('b', { 'data-count': key }, shown), html('i', {}, since), html('span', {}, name))
  })
}

class LinkedPicture {
  /** `data` is made by linked.py. Its `stops` are the thresholds on offer, from lowest to highest. */
  constructor(data) {
    this.data = data
    this.set = new FeasibleSet(data.boundary)
    this.reach = this.set.reach([data.stops[data.start].rule, ...data.marks.map(mark => mark.rule)], data.angle)
    this.feasible = new Plot('feasible', 'The feasible set, the metric’s tangent and the rule', () => this.paintSet())
    this.scores = new Plot('scores', 'The scores of the two classes, and the threshold', () => this.paintScores())
    this.chain = html('ol', { kind: 'chain' })
    this.counts = html('div', { kind: 'counts' })
    this.back = button(`Back to ${data.name}`, () => this.reset(), 'back')
    this.listen()
    const parts = html('div', { kind: 'parts' }, this.feasible.node, html('div', { kind: 'outcomes' }, this.scores.node, this.counts))
    const foot = html('div', { kind: 'foot' }, html('p', { kind: 'aside' }, data.caption, html('span', { kind: 'hint' }, ' Drag the angle or the threshold.')), ...this.tools(), this.back)
    const key = [...data.limits.slice(0, 1).map(() => ['out', 'breaks a limit']), ...data.aims.map(() => ['aim', 'the aim, with its margin'])]
    if (key.length) this.feasible.node.append(keyOf(key))
    this.node = html('div', { kind: 'linked' }, this.chain, parts, foot)
    this.reset()
  }

  get stop() {
    return this.data.stops[this.index]
  }

  get rates() {
    return this.data.adjustable && RATES[chosenAxes]
  }

  reset() {
    this.show(this.data.start, this.data.angle, false)
  }

  moveThreshold(index) {
    index = clamp(index, 0, this.data.stops.length - 1)
    if (index === this.data.start && this.data.follows) this.reset()
    else this.show(index, angleOfThreshold(this.data.stops[index].probability), true)
  }

  /** The plug-in rule: the angle's threshold on the probability, carried over to the score. */
  moveAngle(angle) {
    const wanted = thresholdOfAngle(angle)
    this.moveThreshold(cheapest(this.data.stops, stop => Math.abs(stop.probability - wanted)))
  }

  show(index, angle, moved) {
    Object.assign(this, { index, angle, moved })
    this.back.disabled = !moved
    if (this.take) this.take.disabled = !moved || this.stop.threshold === null
    this.writeChain()
    this.writeCounts()
    this.feasible.redraw()
    this.scores.redraw()
  }

  listen() {
    const { feasible, scores, data } = this
    const step = by => this.moveThreshold(this.index + by)
    const alongScores = () => ([x]) =>
      this.moveThreshold(cheapest(data.stops, stop => Math.abs(scores.x(stop.place) - x)))
    // The view widens to keep the rule in sight, so a drag goes by the view in which it began.
    const roundTheDial = (dial = this.dial) => pixel => this.moveAngle(dial.angleAt(pixel))
    const alongBoundary = () => {
      const pixels = data.stops.map(stop => feasible.pixel(this.place(stop.rule)))
      return ([x, y]) => this.moveThreshold(cheapest(pixels, ([a, b]) => Math.hypot(a - x, b - y) || 1e9))
    }
    scores.onDrag(alongScores)
    feasible.onDrag(alongBoundary)
    this.placeThreshold = scores.knob('Threshold', alongScores, step)
    this.placeAngle = feasible.knob('Angle', () => (this.rates ? alongBoundary() : roundTheDial()), step)
  }

  tools() {
    const tools = []
    if (this.reach[0] !== this.set.positives || this.reach[1] !== this.set.negatives) {
      const zoom = button('Whole set', () => {
        this.whole = !this.whole
        zoom.textContent = this.whole ? 'Close up' : 'Whole set'
        this.feasible.redraw()
      })
      tools.push(zoom)
    }
    if (!this.data.adjustable) return tools
    const onchange = event => {
      chosenAxes = event.target.value
      this.feasible.redraw()
    }
    const options = [COUNTS, ...Object.keys(RATES)].map(name => new Option(name, name, false, name === chosenAxes))
    const tell = () => document.dispatchEvent(new CustomEvent('wm-threshold', { detail: this.stop.threshold }))
    this.take = button('Use this threshold', tell, 'primary')
    return [...tools, html('select', { kind: 'button', 'aria-label': 'Axes', onchange }, ...options), this.take]
  }

  writeChain() {
    const { angle, data } = this
    const link = (figure, meaning) => html('li', {}, html('b', {}, figure), ' ', html('small', {}, meaning))
    const [onTp, onTn] = [Math.cos(angle), Math.sin(angle)].map(weight => (weight >= 0.1 ? weight.toFixed(2) : about(Number(weight.toFixed(9)))))
    const threshold = thresholdOfAngle(angle)
    const counts = Object.entries(this.set.counts(this.stop.rule))
    const breaks = data.limits.some(weights => sum(counts.map(([key, count]) => weights[key] * count)) > 1e-6)
    const whenMoved = breaks ? 'breaks a limit' : 'plug-in classifier'
    this.chain.replaceChildren(
      link(`θ = ${degrees(angle)}`, this.moved || !data.trade_off ? tradeOff(angle, data.words) : data.trade_off),
      link(`${onTp}·TP + ${onTn}·TN`, 'the metric'),
      link(`threshold ${about(threshold, threshold > 0.99 ? 4 : 2)}`, 'on the probability'),
      link(this.moved ? whenMoved : data.classifier, this.stop.words),
    )
  }

  writeCounts() {
    const { words, stops, start } = this.data
    const [now, atFirst] = [this.stop, stops[start]].map(stop => this.set.counts(stop.rule))
    this.counts.replaceChildren(...fourCounts(now, words, atFirst))
  }

  place(rule) {
    return this.rates ? this.rates.place(this.set.counts(rule)) : rule
  }

  /** A straight edge is a curve in precision and recall, so each is placed in several steps. */
  path(rules) {
    if (!this.rates) return rules
    const edge = (from, to) => upTo(7).map(step => from.map((value, axis) => mix(value, to[axis], step / 6)))
    return rules.slice(1).flatMap((to, index) => edge(rules[index], to)).map(rule => this.place(rule))
  }

  paintSet() {
    const { feasible: plot, set, data, angle, rates } = this
    const { rule } = this.stop
    if (rates) {
      plot.axes(...rates.titles.map(title => ({ title, ends: [0, 1.04], spell: percent })))
    } else {
      const { fn, fp } = set.counts(rule)
      const inSight = [clamp(1.1 * fn, this.reach[0], set.positives), clamp(1.1 * fp, this.reach[1], set.negatives)]
      set.axes(plot, data.words, set.view(this.whole ? undefined : inSight))
    }
    plot.area(this.path(set.outline), 'set')
    data.others.forEach(({ name, boundary }, index) => {
      plot.line(this.path(boundary), 'other')
      const at = new FeasibleSet(boundary).best(Math.atan2(set.positives, set.negatives * (1 + index)))
      plot.label(this.place(at), name, 'quiet', [-0.4, -0.8])
    })
    plot.line(this.path(set.boundary), 'boundary')
    if (!rates) this.paintLimits(plot)
    this.paintMetric(plot)

    let handle = plot.pixel(this.place(rule)).map(value => value || 0)
    if (!rates) {
      this.dial = new Dial(plot, 0.36)
      this.dial.face()
      if (data.range) this.dial.wedge(...data.range, 'left')
      handle = this.dial.needle(angle, 'needle')
    }
    this.paintRules(plot, rule)
    this.placeAngle(handle, angle / RIGHT_ANGLE, `${degrees(angle)}: ${tradeOff(angle, data.words)}`)
  }

  paintLimits(plot) {
    for (const weights of this.data.limits) plot.area(this.set.breaking(weights), 'barred')
    for (const weights of this.data.aims) plot.area(this.set.breaking(weights), 'aim')
  }

  paintMetric(plot) {
    plot.line(this.path(this.set.levelLine(this.angle, this.set.best(this.angle))), 'tangent')
  }

  /** The rule and those that it is compared with. Names that would overlap move down. */
  paintRules(plot, rule) {
    const { data, moved } = this
    const own = { name: data.name, rule: data.stops[data.start].rule, kind: moved ? 'quiet' : 'accent' }
    const marks = [own, ...data.marks].map(mark => ({ kind: 'quiet', ...mark, at: this.place(mark.rule) }))
    let lowest = -Infinity
    for (const { name, at, kind } of marks.sort((one, other) => other.at[1] - one.at[1])) {
      const y = plot.y(at[1])
      lowest = Math.max(y + 0.75 * plot.em, lowest + 1.15 * plot.em)
      plot.dot(at, 'hollow', 0.32)
      plot.label(at, name, kind, [this.rates ? 0.7 : -0.7, (y - lowest) / plot.em])
    }
    plot.dot(this.place(rule), 'accent', 0.5)
  }

  /** Positives stand above the line and negatives hang below it, each class to its own scale. */
  paintScores() {
    const { scores: plot, data, stop } = this
    plot.axes({ ends: [0, 1], ticks: data.ticks, title: data.score, bare: true }, { ends: [-1.08, 1.08], ticks: [], title: `↑ ${data.words.positives}` })
    const sides = [[data.bins.positives, 1, 'fn', 'tp'], [data.bins.negatives, -1, 'tn', 'fp']]
    for (const [bins, direction, passed, flagged] of sides) {
      // The outer bins gather the tails, which may be long, so they are cut off at the others' height.
      const tallest = Math.max(...bins.slice(1, -1), Math.max(...bins) / (bins.length > 20 ? 8 : 1))
      bins.forEach((count, index) => {
        const [from, to] = [(index + 0.06) / bins.length, (index + 0.94) / bins.length]
        const [split, heights] = [clamp(stop.place, from, to), [0, direction * Math.min(count / tallest, 1)]]
        if (split > from) plot.rectangle([from, split], heights, `bin ${passed}`)
        if (to > split) plot.rectangle([split, to], heights, `bin ${flagged}`)
      })
    }
    plot.line([[0, 0], [1, 0]], 'notch')
    plot.shape('polyline', [[stop.place, -1.08], [stop.place, 1.08]].map(end => plot.pixel(end)), 'needle', plot.canvas)
    plot.label([1, -1], '↓ The others', 'alarm', [-0.1, 0])
    this.placeThreshold(plot.pixel([stop.place, 0]), stop.place, stop.words)
  }
}

drawPictures({ linked: data => new LinkedPicture(data).node })
