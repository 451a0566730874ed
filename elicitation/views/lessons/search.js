// Three searches for a hidden angle. The two from the textbook run here, and the app's own is recorded.

const HALVINGS = 8
const MOST_QUESTIONS = 20
const EPSILON = 0.02

/** Two rules on the boundary that are equally good at an angle. */
function chordAt(set, angle) {
  const { boundary } = set
  const corner = set.cornerAt(angle)
  const height = ([tp, tn]) => Math.cos(angle) * tp + Math.sin(angle) * tn
  const nearby = [-60, 60].map(offset => boundary[clamp(corner + offset, 0, boundary.length - 1)])
  const level = Math.max(...nearby.map(height))
  const crossing = (inside, outside) => {
    const share = (height(inside) - level) / (height(inside) - height(outside)) || 0
    return inside.map((value, axis) => mix(value, outside[axis], share))
  }
  const above = upTo(boundary.length).filter(index => height(boundary[index]) >= level)
  const [a, b] = [[above[0], -1], [above.at(-1), 1]].map(([index, outwards]) =>
    crossing(boundary[index], boundary[index + outwards] ?? boundary[index]))
  return { a, b }
}

/** Ask at the middle of the range, and keep the half that the answer points to. */
function halving(set, answer) {
  const questions = []
  let range = [0, RIGHT_ANGLE]
  while (HALVINGS > questions.length) {
    const middle = sum(range) / 2
    const question = answer(chordAt(set, middle), questions.length + 1)
    const quarter = (range[1] - range[0]) / 4
    const halves = { A: [middle, range[1]], B: [range[0], middle], same: [middle - quarter, middle + quarter] }
    range = halves[question.choice] ?? range
    questions.push({ ...question, range })
    if (!question.choice) break
  }
  return questions
}

/** Compare the boundary's points at five angles in turn, and keep the half around the best. */
function fiveAngles(set, answer) {
  const questions = []
  let range = [0, RIGHT_ANGLE]

  function secondIsBetter(a, b, probes) {
    if (a === b) return true
    const known = questions.find(question => question.a === a && question.b === b)
    if (!known) questions.push({ ...answer({ a, b }, questions.length + 1), probes, range })
    return (known ?? questions.at(-1)).choice === 'B'
  }

  while (range[1] - range[0] > EPSILON) {
    const probes = upTo(5).map(index => mix(...range, index / 4))
    const rules = probes.map(angle => set.best(angle))
    let best = 0
    while (best !== 4 && secondIsBetter(rules[best], rules[best + 1], probes)) best += 1
    const middle = clamp(best, 1, 3)
    range = [probes[middle - 1], probes[middle + 1]]
    questions.at(-1).range = range
  }
  return questions.slice(0, MOST_QUESTIONS)
}

/** An expert with a hidden angle, who gives the wrong answer to the questions with these numbers. */
const simulated = (truth, slips) => (pair, number) => {
  const [a, b] = [pair.a, pair.b].map(([tp, tn]) => Math.cos(truth) * tp + Math.sin(truth) * tn)
  const slip = slips.includes(number)
  return { ...pair, slip, choice: a > b !== slip ? 'A' : 'B' }
}

function withSlipsMarked(run, slips) {
  return { ...run, questions: run.questions.map((question, index) => ({ ...question, slip: slips.includes(index + 1) })) }
}

const OPENINGS = {
  halving: 'θ may be anywhere from 0° to 90°. Each question will be a pair that is equally good at the middle of what is left.',
  published: 'This search spreads five angles over what is left, and walks along their rules until the expert says that it has got worse.',
  app: 'The app’s search rules nothing out for good. It keeps a probability for each angle, and its wedge holds 90% of that.',
}

function searchRemark({ search }, run, step) {
  const [low, high] = step ? run.questions[step - 1].range : run.start
  const slipped = run.questions.slice(0, step).some(question => question.slip)
  const lost = run.truth > high || low > run.truth
  const left = `After ${counted(String(step), { one: 'answer', many: 'answers' })}, θ lies between ${degrees(low)} and ${degrees(high)}.`
  if (!run.truth) return `${left} Its middle means that ${tradeOff((low + high) / 2, run.words)}.`
  let point = {
    halving: 'The guarantee: each answer halves the range, so an error of ε takes only about log₂(1/ε) questions.',
    published: 'It also halves the range, but takes up to four answers each time.',
    app: 'It stops when more answers would hardly change the rule.',
  }[search]
  if (slipped && search !== 'app') point = lost ? 'A slip threw the truth out, and this search never looks back.' : 'So far no slip has thrown the truth out.'
  if (slipped && search === 'app') point = lost ? 'A slip has misled it, but later answers can still outvote that.' : 'It allows for slips, so the truth is still in its range.'
  return `${left} The truth is ${degrees(run.truth)}. ${point}`
}

const knobsOf = ({ ratios, slips }) => [
  STEP,
  { name: 'answers', initial: '', pattern: /^[asb]{0,20}$/ },
  buttons('search', 'halving', 'Search', [['halving', 'Halving'], ['published', 'Five angles'], ['app', 'This app’s']]),
  slider('ratio', 3, 'The hidden cost ratio', ratios),
  buttons('slips', '0', 'Slips in 20 answers', Object.entries(slips).map(([rate, at]) => [rate, String(at.length)])),
  buttons('who', 'simulated', 'The expert', [['simulated', 'Simulated'], ['you', 'You']]),
]

lesson('search', knobsOf, (data, change) => {
  const replay = new Replay(data, true)
  const player = new Player(step => change({ step }))
  const said = remark()
  const runs = new Map()
  let letters

  const choices = { a: 'A', s: 'same', b: 'B' }
  const answering = Object.entries({ a: 'I prefer A', s: 'About the same', b: 'I prefer B' })
    .map(([letter, label]) => button(label, () => change({ answers: letters + letter }), letter === 's' ? '' : 'primary'))
  const undoing = [button('Undo', () => change({ answers: letters.slice(0, -1) })), button('Start again', () => change({ answers: '' }))]
  const yours = html('div', { kind: 'player yours' }, ...answering, ...undoing)

  function simulate({ search, ratio, slips }) {
    const truth = angleOfRatio(ratio)
    const run = search === 'app'
      ? withSlipsMarked(data.recorded[`${ratio} ${slips}`], data.slips[slips])
      : { start: [0, RIGHT_ANGLE], questions: { halving, published: fiveAngles }[search](replay.set, simulated(truth, data.slips[slips])) }
    return { ...run, truth, opening: OPENINGS[search], steady: search === 'halving' }
  }

  function showYours(settings) {
    letters = settings.answers.slice(0, HALVINGS)
    const questions = halving(replay.set, (pair, number) => ({ ...pair, choice: choices[letters[number - 1]] }))
    const run = { start: [0, RIGHT_ANGLE], questions, words: data.words, steady: true }
    answering.forEach(each => (each.disabled = letters.length === HALVINGS))
    undoing.forEach(each => (each.disabled = !letters))
    replay.show(run, questions.length)
    said.textContent = letters ? searchRemark(settings, run, letters.length) : 'Think of how many false alarms one miss is as bad as, and answer by that.'
  }

  function show(settings) {
    const byStudent = settings.who === 'you'
    yours.hidden = !byStudent
    player.node.hidden = byStudent
    if (byStudent) {
      player.stop()
      return showYours(settings)
    }
    const key = [settings.search, settings.ratio, settings.slips].join()
    if (!runs.has(key)) runs.set(key, simulate(settings))
    const step = player.set(settings.step, runs.get(key).questions.length)
    replay.show(runs.get(key), step)
    said.textContent = searchRemark(settings, runs.get(key), step)
  }
  replay.pair.after(yours)
  return { nodes: [player.node, replay.node, replayKey(true), said], show }
})
