// The linked picture, with a metric's level lines on it.

const knobsOf = () => [
  buttons('kind', 'linear', 'Metric', [['linear', 'Linear: costs'], ['ratio', 'A ratio: F-measure']]),
  { name: 'weight', initial: '1', pattern: /^(?=.*[1-9])\d{1,5}(\.\d+)?$/ },
]

lesson('feasible', knobsOf, (data, change) => {
  const said = remark()
  let kind
  let weightShown

  class WithLevelLines extends LinkedPicture {
    /** The cost ratio, or the β² of the F-measure, for which the present threshold is best. */
    get weight() {
      const { tp, fp } = this.set.counts(this.stop.rule)
      if (kind === 'linear') return ratioOfAngle(this.angle)
      return (tp / this.stop.probability - tp - fp) / this.set.positives
    }

    moveThreshold(index) {
      index = clamp(index, 1, data.stops.length - 2)
      this.show(index, angleOfThreshold(data.stops[index].probability), true)
      weightShown = Math.max(this.weight, 0.001).toFixed(3)
      change({ weight: weightShown })
    }

    /** A linear metric's lines are parallel. The F-measure's all meet the tangent at TP = 0. */
    paintMetric(plot) {
      const [tp, tn] = this.set.best(this.angle)
      const apex = tn + tp * ratioOfAngle(this.angle)
      for (const share of [0.85, 0.7, 0.55, 0.4, 0.25]) {
        const through = [tp * share, tn * share]
        const angle = kind === 'linear' ? this.angle : Math.atan2(through[0], apex - through[1])
        plot.line(this.set.levelLine(angle, through), 'other accent')
      }
      super.paintMetric(plot)
    }

    paintRules(plot, rule) {
      plot.dot(rule, 'accent', 0.5)
    }
  }
  const picture = new WithLevelLines(data)

  function bestFor(weight) {
    const errors = ({ fn, fp }) => weight * fn + fp
    const cost = kind === 'linear' ? errors : counts => errors(counts) / counts.tp
    const index = cheapest(data.stops, stop => cost(picture.set.counts(stop.rule)))
    picture.show(index, kind === 'linear' ? angleOfRatio(weight) : angleOfThreshold(data.stops[index].probability), true)
  }

  function show(settings) {
    const stale = settings.kind !== kind || settings.weight !== weightShown
    kind = settings.kind
    if (stale) bestFor(Number((weightShown = settings.weight)))
    const weight = about(Number(settings.weight))
    said.textContent = kind === 'linear'
      ? `With a cost ratio of ${weight}, the dashed level lines are parallel, and the best is the last that still touches the set. Turn the angle, and it rolls along the boundary.`
      : `The level lines of the F-measure with β² = ${weight} fan out from one point, but they are straight. So the best still touches the boundary, and the chain above is that of its tangent.`
  }
  return { nodes: [picture.node, said], show }
})
