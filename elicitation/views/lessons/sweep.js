// A threshold passes the cases one by one, and its rule traces the boundary.

const knobsOf = () => [STEP]

lesson('sweep', knobsOf, ({ cases, boundary, words }, change) => {
  const set = new FeasibleSet(boundary)
  const [mixed, reversed] = [cases.length + 1, cases.length + 2]
  const positivesAmong = count => sum(cases.slice(0, count).map(each => each.positive))
  const path = upTo(cases.length + 1).map(count => [positivesAmong(count), set.negatives - count + positivesAmong(count)])
  const borders = [1, ...cases.map((each, index) => (each.score + (cases[index + 1]?.score ?? -each.score)) / 2)]
  const player = new Player(step => change({ step }), 800)
  const said = remark()
  let step

  const line = new Plot('cases', 'Twenty cases along their scores, and the threshold', plot => {
    plot.axes({ ends: [0, 1], title: 'Higher score →', bare: true }, { ends: [-1, 1], ticks: [] })
    const threshold = between(borders, passed.value)
    plot.rectangle([threshold, 1], [-1, 1], 'flagged')
    plot.line([[0, 0], [1, 0]], 'notch')
    plot.label([0, 0.88], 'Positive cases', 'miss', [0.1, 0])
    plot.label([1, -0.88], 'Negative cases', 'alarm', [-0.3, 0])
    for (const { score, positive } of cases) {
      const cell = [['tn', 'fp'], ['fn', 'tp']][positive][Number(score >= threshold)]
      plot.dot([score, positive ? 0.42 : -0.42], `bin ${cell}`, Math.min(0.75, plot.width / plot.em / 46))
    }
    plot.line([[threshold, -1], [threshold, 1]], 'needle')
    placeKnob(plot.pixel([threshold, 0]), threshold, `${Math.min(step, cases.length)} cases flagged`)
  })
  const follow = () => ([x]) => {
    player.stop()
    change({ step: cheapest(borders, border => Math.abs(line.x(border) - x)) })
  }
  line.onDrag(follow)
  const placeKnob = line.knob('Threshold', follow, by => change({ step: clamp(Math.min(step, cases.length) - by, 0, cases.length) }))

  const traced = new Plot('feasible', 'The path of the rule, in true positives and true negatives', plot => {
    set.axes(plot, words)
    if (step >= mixed) {
      plot.area(step === reversed ? set.outline : boundary, 'set')
      plot.line(boundary, 'boundary')
    }
    const here = [0, 1].map(axis => between(path.map(rule => rule[axis]), passed.value))
    const behind = path.slice(0, Math.floor(passed.value) + 1)
    plot.line([...behind, here], step >= mixed ? 'notch' : 'accent')
    behind.forEach(rule => plot.dot(rule, 'hollow', 0.25))
    plot.label(path[0], 'flag nobody', 'quiet', [0.5, -0.9])
    if (step >= cases.length) plot.label(path.at(-1), 'flag everybody', 'quiet', [-0.7, 0.9])
    if (mixed > step) plot.dot(here, 'accent', 0.5)
  })
  const passed = new Glide(0, () => [line, traced].forEach(plot => plot.redraw()))
  const counts = html('div', { kind: 'counts' })

  function sentence() {
    if (step === 0) return 'The threshold is above every score, so nobody is flagged. Lower it, or press Play.'
    if (step === mixed) return 'Toss a coin between two thresholds, and you reach the line between their points. That fills the dents, and leaves the boundary.'
    if (step === reversed) return 'Reverse every decision, and a point is reflected through the centre. The whole shape is the feasible set: all that a rule on these scores can do.'
    if (cases[step - 1].positive) return 'It passed a positive case. That is one more found, so the point steps right.'
    return 'It passed a negative case. That is one more false alarm, so the point steps down.'
  }

  function show(settings) {
    const first = step === undefined
    step = player.set(settings.step, reversed)
    const flagged = Math.min(step, cases.length)
    passed.to(flagged, first ? 0 : 250)
    counts.replaceChildren(...fourCounts(set.counts(path[flagged]), words))
    said.textContent = sentence()
  }
  const parts = html('div', { kind: 'parts' }, html('div', { kind: 'outcomes' }, line.node, counts), traced.node)
  return { nodes: [player.node, parts, said], show }
})
