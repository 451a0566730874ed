// The regret of three ways to make a rule, as the data grow.

const knobsOf = ({ sizes }) => [slider('size', 100, 'Cases to learn from', sizes)]

lesson('consistency', knobsOf, ({ sizes, regrets }) => {
  const methods = [['Tune the threshold', 'accent'], ['Weight the fit', 'alarm'], ['Keep 0.5', 'quiet']]
  const said = remark()
  let reached

  const plot = new Plot('alone', 'Regret against the number of cases, for each of three methods', () => {
    plot.axes(
      { ends: [sizes[0] / 1.2, sizes.at(-1) * 1.2], log: true, ticks: sizes.map(size => [size, amount(size)]), title: 'Cases to learn from →' },
      { ends: [0, 1.15 * Math.max(...regrets.flat())], title: '↑ Regret: how far short of the best F2' },
    )
    methods.forEach(([, kind], method) => {
      const points = upTo(reached + 1).map(index => [sizes[index], regrets[index][method]])
      plot.line(points, method === 1 ? `${kind} dashed` : kind)
      points.forEach(point => plot.dot(point, kind))
    })
  })
  const key = html('div', { kind: 'plot-key' }, keyOf(methods.map(([name, kind]) => [kind, name])))

  function show({ size }) {
    reached = sizes.indexOf(size)
    const [tuned, weighted, usual] = regrets[reached].map(regret => regret.toFixed(3))
    said.textContent = `With ${amount(size)} cases, tuning the threshold falls ${tuned} short of the best F2, weighting the fit ${weighted}, ` +
      `and keeping 0.5 falls ${usual} short. More data mends the first two, but never the wrong threshold.`
    plot.redraw()
  }
  return { nodes: [key, plot.node, said], show }
})
