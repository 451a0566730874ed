// A margin on a forecast moves a line through the days, and a point along the boundary.

const knobsOf = () => [
  slider('ratio', 4, 'One loaf short is as bad as this many thrown away', [0.25, 0.5, 1, 2, 4, 9, 19]),
  slider('margin', 0, 'Bake the forecast plus this percentage', upTo(19).map(step => 5 * step - 30)),
]

lesson('quantity', knobsOf, ({ days }) => {
  const said = remark()
  const margins = upTo(91).map(step => step - 30)
  const TOP = 1.05 * Math.max(...days.flat())
  let chosen, best

  /** The loaves short and thrown away in 100 days, and the days that ran short. */
  function harms(margin) {
    const lacking = days.map(([forecast, demand]) => demand - forecast * (1 + margin / 100))
    const total = of => (100 * sum(lacking.map(of))) / days.length
    return [total(each => Math.max(each, 0)), total(each => Math.max(-each, 0)), total(each => each > 0)]
  }
  const cost = margin => chosen.ratio * harms(margin)[0] + harms(margin)[1]
  const inWords = margin => (margin ? `the forecast ${margin > 0 ? 'plus' : 'less'} ${Math.abs(margin)}%` : 'the forecast')

  const scatter = new Plot('alone', 'Each day’s demand against its forecast, with the plan as a line', plot => {
    const slope = 1 + chosen.margin / 100
    plot.axes({ ends: [0, 0.8 * TOP], title: 'Forecast →' }, { ends: [0, TOP], title: 'Demand: above the line, it ran short' })
    for (const day of days) plot.dot(day, day[1] > slope * day[0] ? 'miss' : 'alarm', 0.22)
    plot.line([[0, 0], [TOP, slope * TOP]], 'accent')
  })
  const boundary = new Plot('alone', 'Loaves short against loaves thrown away, for every margin', plot => {
    const curve = margins.map(harms)
    const [right, top] = [curve[0][0], curve.at(-1)[1]]
    plot.axes({ ends: [0, right], title: 'Loaves short in 100 days →' }, { ends: [0, top], title: 'Loaves thrown away' })
    plot.line(curve, 'accent')
    plot.line([[0, cost(best)], [cost(best) / chosen.ratio, 0]], 'other')
    plot.dot(harms(best), 'other')
    plot.label(harms(best), 'best', 'quiet', [0.7, 0.5])
    plot.dot(harms(chosen.margin), 'accent', 0.5)
  })

  function show(settings) {
    chosen = settings
    best = margins[cheapest(margins, cost)]
    const [short, over, daysShort] = harms(chosen.margin).map(amount)
    said.textContent = `Baking ${inWords(chosen.margin)} runs ${short} loaves short and throws away ${over} in 100 days. ` +
      `It is short on ${daysShort} of them. The best plan is ${inWords(best)}, which is short on ${amount(harms(best)[2])} days` +
      (best === chosen.margin ? '.' : ` and costs ${percent(1 - cost(best) / cost(chosen.margin))} less.`)
    scatter.redraw()
    boundary.redraw()
  }
  return { nodes: [html('div', { kind: 'parts' }, scatter.node, boundary.node), said], show }
})
