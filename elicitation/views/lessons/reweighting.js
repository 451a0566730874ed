// Three classes, each normal around its centre, and the regions in which each is predicted.

const knobsOf = () => [slider('cost', 1, 'The cost of missing an urgent case', [0.2, 0.5, 1, 2, 5, 10, 20, 50])]

lesson('reweighting', knobsOf, ({ classes }) => {
  const ENDS = [-4, 4]
  const said = remark()
  const found = html('div', { kind: 'found' })

  /** The log of a class's cost times its probability, as ax + by + c. The rest is common to all. */
  const merits = logCost => classes.map(({ share, centre: [x, y] }, index) =>
    [x, y, Math.log(share) - (x * x + y * y) / 2 + (index === 2 ? logCost : 0)])

  /** The share of a class that lands in its own region, summed over a fine grid. */
  function recall(index, lines) {
    const [steps, { centre }] = [upTo(121).map(step => (step - 60) / 13), classes[index]]
    const cells = steps.flatMap(across => steps.map(up => {
      const predicted = cheapest(lines, ([a, b, c]) => -(a * (centre[0] + across) + b * (centre[1] + up) + c))
      return { right: predicted === index, density: Math.exp(-(across * across + up * up) / 2) }
    }))
    return sum(cells.map(cell => cell.right * cell.density)) / sum(cells.map(cell => cell.density))
  }

  const plot = new Plot('feasible', 'Cases of three classes, and the region in which each is predicted', () => {
    plot.axes({ ends: ENDS, title: 'One measurement →', bare: true }, { ends: ENDS, title: '↑ Another measurement', bare: true })
    const lines = merits(logCost.value)
    classes.forEach(({ name, cases, label }, index) => {
      const borders = lines.map(other => lines[index].map((value, term) => value - other[term]))
      plot.area(borders.reduce(cutPolygon, box(ENDS, ENDS)), `region class-${index}`)
      cases.forEach(point => plot.dot(point, `class-${index}`, 0.27))
      plot.label(label, name, `large class-${index}`)
    })
  })
  const logCost = new Glide(0, () => plot.redraw())

  function show({ cost }) {
    logCost.to(Math.log(cost), found.hasChildNodes() ? 450 : 0)
    const shares = classes.map((_, index) => recall(index, merits(Math.log(cost))))
    const row = ({ name }, index) => html(
      'div', {}, html('span', {}, html('b', { kind: `class-${index}` }, percent(shares[index])), ` of “${name}” cases are found`),
      html('div', {}, html('i', { kind: `class-${index}`, style: `width: ${100 * shares[index]}%` })),
    )
    found.replaceChildren(...classes.map(row).reverse())
    said.textContent = 'As the cost rises, the urgent region grows. The border between the other two stays where it is, and the model is never fitted again.'
  }
  return { nodes: [html('div', { kind: 'parts' }, plot.node, found), said], show }
})
