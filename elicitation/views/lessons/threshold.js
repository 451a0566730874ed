// Every way to flag ten kinds of case. A rule is a number whose bits say which kinds it flags.

const knobsOf = ({ metrics }) => [
  buttons('metric', 'f1', 'Metric', Object.entries(metrics).map(([key, { name }]) => [key, name])),
]

lesson('threshold', knobsOf, ({ probabilities, rules, boundary, metrics, words }) => {
  const set = new FeasibleSet(boundary)
  const said = remark()
  let metric
  let tried

  const flags = (rule, kind) => (rule >> kind) % 2 === 1
  const switches = probabilities.map((probability, kind) => {
    const node = button('', () => tryRule(tried ^ (2 ** kind)), 'kind')
    node.setAttribute('aria-label', `Flag the kind with probability ${percent(probability)}`)
    node.append(html('span', {}, percent(probability)), html('i', { style: `height: ${90 * probability}%` }))
    return node
  })
  const level = html('div', { kind: 'level' })
  const kinds = html(
    'div', { kind: 'plot' },
    html('div', { kind: 'axis-title' }, '↑ Probability of being positive. Green is flagged.'),
    html('div', { kind: 'kinds' }, ...switches, level),
    html('div', { kind: 'axis-title across' }, 'Ten kinds of case. Press one to change its decision.'),
  )
  const cloud = new Plot('feasible', 'All 1,024 rules, in true positives and true negatives', plot => {
    set.axes(plot, words)
    plot.line(boundary, 'boundary')
    rules.forEach(rule => plot.dot(rule, 'speck', 0.13))
    boundary.forEach(rule => plot.dot(rule, 'hollow', 0.28))
    plot.line(set.levelLine(angleOfThreshold(metric.threshold), rules[metric.best]), 'tangent')
    plot.dot(rules[tried], 'accent', 0.5)
    plot.label(rules[tried], tried === metric.best ? 'the best' : 'your rule', 'accent', [0.7, 0.7])
  })

  function tryRule(rule) {
    tried = rule
    switches.forEach((node, kind) => node.setAttribute('aria-pressed', flags(rule, kind)))
    const [value, best] = [rule, metric.best].map(each => metric.values[each].toFixed(3))
    const agree = probabilities.every((probability, kind) => flags(metric.best, kind) === probability >= metric.threshold)
    said.textContent = rule === metric.best
      ? `Of all ${amount(rules.length)} rules, the best has ${metric.name} ${best}. It flags ${agree ? 'exactly' : 'not quite'} the kinds above the line, at ${percent(metric.threshold, 3)}. The white dots are the thresholds: they are the boundary’s corners.`
      : `Your rule has ${metric.name} ${value}, and the threshold at ${percent(metric.threshold, 3)} has ${best}. No other choice of kinds beats it.`
    cloud.redraw()
  }

  function show(settings) {
    metric = metrics[settings.metric]
    level.style.bottom = `${90 * metric.threshold}%`
    level.textContent = `threshold ${percent(metric.threshold, 3)}`
    tryRule(metric.best)
  }
  return { nodes: [html('div', { kind: 'parts' }, kinds, cloud.node), said], show }
})
