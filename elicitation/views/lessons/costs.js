// A search for two costs. A point is the log cost of a miss and of a review, in false alarms.

const COST_ENDS = [[0.3, 100], [0.02, 5]]
const ALL_COSTS = box(...COST_ENDS.map(ends => ends.map(Math.log)))

/** Each pair of harms, with the direction in which the first grows dearer against the second. */
const EXCHANGES = [
  { harms: ['misses', 'false alarms'], direction: [1, 0] },
  { harms: ['reviews', 'false alarms'], direction: [0, 1] },
  { harms: ['misses', 'reviews'], direction: [1, -1] },
]

/** The area of a convex polygon, and its centre of gravity. */
function measure(polygon) {
  const edges = polygon.map((from, index) => [from, polygon[(index + 1) % polygon.length]])
  const crosses = edges.map(([[x, y], [nextX, nextY]]) => x * nextY - nextX * y)
  const centre = [0, 1].map(axis => sum(edges.map(([from, to], index) => (from[axis] + to[axis]) * crosses[index])) / (3 * sum(crosses)))
  return { area: sum(crosses) / 2, centre }
}

/** Ask about each pair of harms in turn, and cut through the middle of what is left. */
function cutCosts(truth, count) {
  let left = ALL_COSTS
  return upTo(count).map(index => {
    const { harms, direction: [a, b] } = EXCHANGES[index % EXCHANGES.length]
    const [x, y] = measure(left).centre
    const level = a * x + b * y
    const side = a * truth[0] + b * truth[1] >= level ? 1 : -1
    left = cutPolygon(left, [side * a, side * b, -side * level])
    const ends = [-20, 20].map(far => [x - far * b, y + far * a])
    return { harms, ratio: Math.exp(level), dearer: side > 0, left, ends }
  })
}

/** What the mean case truly costs, where each gets the action that is cheapest by `guess`. */
function costOfDeciding(probabilities, guess, truth) {
  const prices = (p, [miss, review]) => [p * miss, 1 - p, review]
  return sum(probabilities.map(p => prices(p, truth)[cheapest(prices(p, guess), price => price)]))
}

const knobsOf = () => [
  STEP,
  slider('miss', 6.1, 'The hidden cost of a miss', [1.9, 3.7, 6.1, 13, 29]),
  slider('review', 0.23, 'The hidden cost of a review', [0.11, 0.23, 0.41, 0.67]),
]

lesson('costs', knobsOf, ({ probabilities }, change) => {
  const player = new Player(step => change({ step }), 1500)
  const [said, asked] = [remark(), html('p', { kind: 'told asked' })]
  const unlogged = point => point.map(Math.exp)
  let answers, left, truth

  const plot = new Plot('alone', 'The costs of a miss and of a review. Each answer cuts some away.', () => {
    plot.axes(
      { ends: COST_ENDS[0], log: true, title: 'Cost of a miss, in false alarms →' },
      { ends: COST_ENDS[1], log: true, title: '↑ Cost of a review, in false alarms' },
    )
    if (answers.length) plot.area((answers.at(-2)?.left ?? ALL_COSTS).map(unlogged), 'out')
    plot.area(left.map(unlogged), 'kept')
    answers.forEach(answer => plot.line(answer.ends.map(unlogged), answer === answers.at(-1) ? 'chord' : 'notch'))
    plot.dot(unlogged(measure(left).centre), 'accent', 0.35)
    plot.label(truth, '★', 'star')
  })
  const entries = [['left', 'costs that fit every answer, with the best guess'], ['out', 'ruled out by this answer'], ['truth', '★ the hidden costs']]

  function show({ step, miss, review }) {
    truth = [miss, review]
    answers = cutCosts(truth.map(Math.log), player.set(step, 20))
    left = answers.at(-1)?.left ?? ALL_COSTS
    const { area, centre } = measure(left)
    const regret = costOfDeciding(probabilities, unlogged(centre), truth) / costOfDeciding(probabilities, truth, truth) - 1
    said.textContent = `${percent(area / measure(ALL_COSTS).area)} of the picture is left. Deciding by the best guess would cost ` +
      `${regret > 0.001 ? percent(regret) : 'under 0.1%'} more than deciding by the hidden costs.`
    asked.textContent = 'Nothing is asked yet, so any costs are possible.'
    if (answers.length) {
      const { harms, ratio, dearer } = answers.at(-1)
      const pair = [`100 ${harms[0]}`, `${about(100 * ratio, 3)} ${harms[1]}`]
      const [taken, refused] = dearer ? pair.reverse() : pair
      asked.textContent = `Answer ${answers.length}. With the rest the same, the simulated expert would rather have ${taken} than ${refused}.`
    }
    plot.redraw()
  }
  return { nodes: [player.node, asked, plot.node, keyOf(entries), said], show }
})
