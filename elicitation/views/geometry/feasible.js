// The feasible set and what is drawn on it. A rule is a point [TP, TN].

class FeasibleSet {
  /** `boundary` holds the upper corners, from flagging nobody to flagging everybody. */
  constructor(boundary) {
    this.boundary = boundary
    this.positives = boundary.at(-1)[0]
    this.negatives = boundary[0][1]
  }

  counts([tp, tn]) {
    return { tp, tn, fn: this.positives - tp, fp: this.negatives - tn }
  }

  /** Reversing every decision reflects a rule through the centre. */
  get outline() {
    return [...this.boundary, ...this.boundary.map(([tp, tn]) => [this.positives - tp, this.negatives - tn])]
  }

  /** The index of the corner that is best for an angle. */
  cornerAt(angle) {
    return cheapest(this.boundary, ([tp, tn]) => -(Math.cos(angle) * tp + Math.sin(angle) * tn))
  }

  best(angle) {
    return this.boundary[this.cornerAt(angle)]
  }

  /** The part of the boundary that is best for some angle between two. */
  arc(low, high) {
    return this.boundary.slice(this.cornerAt(high), this.cornerAt(low) + 1)
  }

  /** The rules that break a limit: those whose counts, with these weights, add up to more than 0. */
  breaking({ tp, fp, fn, tn }) {
    const all = box([-this.positives, 2 * this.positives], [-this.negatives, 2 * this.negatives])
    return cutPolygon(all, [tp - fn, tn - fp, fn * this.positives + fp * this.negatives])
  }

  /** The rules that are as good as this one at an angle, as far as counts can go. */
  levelLine(angle, [tp, tn]) {
    const [along, down] = [Math.max(Math.sin(angle), 1e-9), Math.max(Math.cos(angle), 1e-9)]
    const back = Math.min((tp + 0.1 * this.positives) / along, (1.1 * this.negatives - tn) / down)
    const forth = Math.min((1.1 * this.positives - tp) / along, (tn + 0.1 * this.negatives) / down)
    return upTo(61).map(step => mix(-back, forth, step / 60)).map(far => [tp + far * along, tn - far * down])
  }

  /**
   * How many misses and false alarms a view must reach to show what matters: these rules, and the
   * boundary's bend, as far as the tangent at this angle does not come to lie flat.
   */
  reach(rules, angle) {
    const bend = this.counts(this.best(Math.atan2(this.positives, this.negatives)))
    const needed = error => 1.3 * Math.max(...rules.map(rule => this.counts(rule)[error]))
    const ratio = clamp(ratioOfAngle(angle), 1e-6, 1e6)
    const misses = Math.min(Math.max(3 * bend.fn, needed('fn')), this.positives)
    const alarms = Math.min(Math.max(3 * bend.fp, needed('fp')), this.negatives)
    const far = (wanted, error, whole) => {
      const reach = Math.max(wanted, needed(error), whole / 500)
      return reach > 0.45 * whole ? whole : reach
    }
    return [
      far(Math.min(misses, (1.5 * alarms) / ratio), 'fn', this.positives),
      far(Math.min(alarms, 1.5 * misses * ratio), 'fp', this.negatives),
    ]
  }

  /** The ends of both axes, with room for so many misses and false alarms. */
  view([misses, alarms] = [this.positives, this.negatives]) {
    return [[this.positives, misses], [this.negatives, alarms]].map(([whole, far]) => [whole - far, whole + 0.07 * far])
  }

  axes(plot, words, [across, up] = this.view()) {
    plot.axes(
      { ends: across, title: `TP, found: fewer ${words.miss.many} →` },
      { ends: up, title: `↑ TN, rightly cleared: fewer ${words.alarm.many}` },
    )
  }

  draw(plot) {
    plot.area(this.outline, 'set')
    plot.line(this.boundary, 'boundary')
  }
}

/**
 * A protractor in a plot's lower left corner. Its needle is the metric's gradient, so it stands at
 * right angles to the tangent. Where the axes' scales differ, the degrees are unevenly spaced.
 */
class Dial {
  constructor(plot, size) {
    const { left, right, top, bottom } = plot.edges
    this.plot = plot
    this.centre = [left, bottom]
    this.radius = size * Math.min(right - left, bottom - top)
    this.stretch = (plot.x(1) - plot.x(0)) / (plot.y(0) - plot.y(1))
  }

  bearing(angle) {
    return Math.atan2(Math.sin(angle) * this.stretch, Math.cos(angle))
  }

  rim(bearing, share = 1) {
    const [[x, y], far] = [this.centre, share * this.radius]
    return [x + far * Math.cos(bearing), y - far * Math.sin(bearing)]
  }

  /** The angle at which a pixel lies. */
  angleAt([x, y]) {
    const [right, up] = [Math.max(x - this.centre[0], 0), Math.max(this.centre[1] - y, 0)]
    return Math.atan2(up / this.stretch, right)
  }

  wedge(low, high, kind) {
    const rim = upTo(33).map(step => this.rim(mix(this.bearing(low), this.bearing(high), step / 32)))
    this.plot.shape('polygon', [this.centre, ...rim], kind)
  }

  /** Returns the pixel of its tip. */
  needle(angle, kind, share = 1) {
    const tip = this.rim(this.bearing(angle), share)
    this.plot.shape('polyline', [this.centre, tip], kind, this.plot.canvas)
    return tip
  }

  face() {
    const { plot, radius } = this
    this.wedge(0, RIGHT_ANGLE, 'dial')
    const taken = [0, RIGHT_ANGLE]
    for (const degree of [45, 15, 75, 30, 60, 5, 85, 1, 89, 0.2, 89.8, 0.05]) {
      const bearing = this.bearing((degree * Math.PI) / 180)
      if (taken.some((other, index) => (index > 1 ? 2.1 : 0.9) * plot.em > radius * Math.abs(other - bearing))) continue
      taken.push(bearing)
      plot.shape('polyline', [this.rim(bearing, 0.94), this.rim(bearing)], 'notch')
      plot.write(this.rim(bearing, 1 + (1.35 * plot.em) / radius), `${degree}°`, 'tick small')
    }
  }
}
