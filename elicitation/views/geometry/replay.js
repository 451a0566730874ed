// A search, answer by answer: the pair on the feasible set, and the angles that are left.

/** The angle at which two rules are equally good, or null if one is better in every way. */
function chordAngle({ a, b }) {
  const [found, cleared] = [a[0] - b[0], a[1] - b[1]]
  return found * cleared >= 0 ? null : Math.atan2(Math.abs(found), Math.abs(cleared))
}

/** The system that was preferred and the one that was not, or null if there was no preference. */
const ranked = ({ a, b, choice }) => ({ A: [a, b], B: [b, a] })[choice] ?? null

/** The angles that an answer speaks against. To prefer more found is to have a smaller angle. */
function ruledOut(question) {
  const [angle, order] = [chordAngle(question), ranked(question)]
  if (angle === null || !order) return null
  return order[0][0] > order[1][0] ? [angle, RIGHT_ANGLE] : [0, angle]
}

class Replay {
  /**
   * `data` is made by replay.py. With `whole`, as in a lesson, it opens on the whole set and ranges
   * are in degrees. Otherwise it opens on the part that matters, and they are of the cost ratio.
   */
  constructor(data, whole = false) {
    Object.assign(this, { data, whole, set: new FeasibleSet(data.boundary) })
    this.feasible = new Plot('feasible', 'The pair on the feasible set, and the angles that are left', () => this.paintSet())
    this.ladder = new Plot('ladder', 'The range that is left after each answer', () => this.paintLadder())
    this.pair = html('div', { kind: 'pair' })
    this.words = html('p', { kind: 'told', role: 'status' })
    this.position = new Glide(0, () => [this.feasible, this.ladder].forEach(plot => plot.redraw()))
    const side = html('div', { kind: 'answers' }, this.pair, this.words, this.ladder.node)
    this.node = html('div', { kind: 'parts replay' }, this.feasible.node, side)
  }

  /**
   * A run has the range of angles at its `start`, and `questions`. Each of those has the rules `a`
   * and `b`, a `choice` if it has been answered, and the `range` that is left. A run may
   * have a hidden `truth`, and may ask for a `steady` view.
   */
  show(run, step) {
    const follows = run === this.run && Math.abs(step - this.step) === 1
    Object.assign(this, { run, step, question: run.questions[step - 1] })
    this.ranges = [run.start, ...run.questions.map(question => question.range)]
    this.pair.replaceChildren(this.card('A', this.question?.a), this.card('B', this.question?.b))
    this.words.replaceChildren(...this.sentences())
    this.position.to(step, follows ? 800 : 0)
  }

  /** The range on its way from one step to the next. */
  get range() {
    return [0, 1].map(end => between(this.ranges.map(range => range[end]), this.position.value))
  }

  /** It closes in on where the search ends, as far as the pair and the arc that is left allow. */
  get view() {
    const { set, run, ranges } = this
    if (run.steady) return set.view()
    const angle = sum(ranges.at(-1)) / 2
    const focus = set.best(angle)
    const pairs = run.questions.map(({ a, b }) => [a, b])
    const widest = set.view(this.whole ? undefined : set.reach([focus, ...pairs.flat()], angle))
    const shareFor = rule => Math.max(...widest.map((ends, axis) =>
      (rule[axis] - focus[axis]) / (ends[Number(rule[axis] > focus[axis])] - focus[axis]) || 0))
    const shares = pairs.map((pair, index) => {
      const rules = [...pair, ...ranges[index + 1].map(end => set.best(end))]
      return clamp(1.5 * Math.max(...rules.map(shareFor)), 0.2, 1)
    })
    const share = between([1, ...shares], this.position.value)
    return widest.map((ends, axis) => ends.map(end => mix(focus[axis], end, share)))
  }

  card(name, rule) {
    const { words } = this.data
    const chosen = this.question?.choice === name
    const line = (error, noun) => {
      const shown = rule ? amount(this.set.counts(rule)[error]) : '?'
      return html('span', { kind: error }, html('b', {}, shown), ` ${nounAfter(shown, noun)}`)
    }
    const title = html('strong', {}, `System ${name}`, html('i', {}, chosen ? '✓ preferred' : ''))
    return html('div', { kind: chosen ? 'system chosen' : 'system' }, title, line('fn', words.miss), line('fp', words.alarm))
  }

  sentences() {
    const { question, step, data } = this
    if (!question) return [html('b', {}, 'Nothing is asked yet. '), this.run.opening]
    const [angle, against] = [chordAngle(question), ruledOut(question)]
    let said = 'That says nothing of the angle.'
    if (against) {
      const comparison = against[0] ? 'more' : 'less'
      said = `So 1 ${data.words.miss.one} is ${comparison} costly than ` +
        `${counted(about(ratioOfAngle(angle)), data.words.alarm)}: θ is ${against[0] ? 'below' : 'above'} ${degrees(angle)}.`
    } else if (angle !== null && !question.choice) {
      said = `A and B are equally good at θ = ${degrees(angle)}, where ${tradeOff(angle, data.words)}.`
    } else if (angle !== null && question.choice === 'same') {
      said = `So θ is near ${degrees(angle)}, where ${tradeOff(angle, data.words)}.`
    }
    const answers = { A: 'A', B: 'B', same: 'about the same', neither: 'neither is acceptable' }
    const opening = question.choice ? `Answer ${step}: ${answers[question.choice]}` : `Question ${step}`
    return [html('b', {}, `${opening}${question.slip ? ', a slip' : ''}. `), `${said} ${question.note ?? ''}`]
  }

  paintSet() {
    const { feasible: plot, set, question, run, range } = this
    if (!run) return
    set.axes(plot, this.data.words, this.view)
    set.draw(plot)
    const [dial, against] = [new Dial(plot, 0.46), question && ruledOut(question)]
    dial.face()
    if (against) {
      dial.wedge(...against, 'out')
      plot.line(set.arc(...against), 'arc out')
    }
    dial.wedge(...range, 'left')
    plot.line(set.arc(...range), 'arc left')
    for (const angle of question?.probes ?? []) plot.dot(set.best(angle), 'hollow', 0.3)
    if (run.truth) {
      dial.needle(run.truth, 'truth')
      plot.label(set.best(run.truth), '★', 'star')
    }
    if (question) this.paintPair(plot, dial, question)
  }

  paintPair(plot, dial, question) {
    const { a, b, choice } = question
    const angle = chordAngle(question)
    if (angle !== null) {
      plot.line(this.set.levelLine(angle, a), 'other')
      dial.needle(angle, 'chord')
    }
    plot.line([a, b], 'chord')
    for (const [name, rule, other] of [['A', a, b], ['B', b, a]]) {
      plot.dot(rule, choice === name ? 'accent' : 'hollow', 0.42)
      plot.label(rule, name, choice === name ? 'accent large' : 'large', rule[1] > other[1] ? [-1, -0.3] : [-0.7, -1])
    }
  }

  /** One bar for each answer so far. */
  paintLadder() {
    const { ladder: plot, run, step, whole, data } = this
    if (!run) return
    const along = whole ? angle => (angle * 180) / Math.PI : angle => clamp(ratioOfAngle(angle), 1e-4, 1e4)
    const ends = this.ranges.flat().map(along)
    const across = whole
      ? { ends: [0, 90], ticks: [0, 22.5, 45, 67.5, 90].map(value => [value, `${value}°`]), title: 'The angle θ' }
      : { ends: [Math.min(...ends) / 1.2, Math.max(...ends) * 1.2], log: true, title: `1 ${data.words.miss.one}, in ${data.words.alarm.many}` }
    const rows = Math.max(this.ranges.length, 8)
    const roomy = (plot.height - 2 * plot.em) / rows > 0.9 * plot.em
    const ticks = upTo(rows).filter(row => row % (roomy ? 1 : 5) === 0).map(row => [-row, String(row)])
    plot.axes({ ...across, margin: 6.2 }, { ends: [0.5 - rows, 0.5], ticks, bare: true, title: 'What is left after each answer' })
    const answered = this.question && !this.question.choice ? step - 1 : step
    this.ranges.slice(0, answered + 1).forEach((range, row) => {
      const [low, high] = (row === step ? this.range : range).map(along).sort((one, other) => one - other)
      plot.rectangle([low, high], [-row - 0.36, -row + 0.36], row === answered ? 'rung accent' : 'rung left')
      if (run.questions[row - 1]?.slip) plot.label([across.ends[1], -row], 'slip', 'out small', [-0.1, 0])
      if (!roomy && row !== answered) return
      const size = whole ? `${degrees(range[1] - range[0])} wide` : `${about(ratioOfAngle(range[1]))} to ${about(ratioOfAngle(range[0]))}`
      plot.write([plot.width, plot.y(-row)], size, row === answered ? 'label end' : 'tick end')
    })
    if (run.truth) plot.line([[along(run.truth), 0.5], [along(run.truth), 0.5 - rows]], 'truth')
  }
}

/** What the marks of a replay mean. */
function replayKey(hasTruth) {
  const entries = [['left', 'angles left'], ['out', 'angles that this answer is against'], ['chord', 'the chord from A to B, and its angle']]
  if (hasTruth) entries.push(['truth', '★ the hidden metric'])
  return keyOf(entries)
}

drawPictures({
  replay(data) {
    const replay = new Replay(data)
    const player = new Player(step => replay.show(data.run, step))
    replay.show(data.run, player.set(data.step, data.run.questions.length))
    return html('div', {}, player.node, replay.node, replayKey(false))
  },
})
