// A whole study on the first example: the interview, and then the classifier that it leads to.

const knobsOf = () => [STEP]

lesson('tour', knobsOf, ({ interview, result, conclusion, verdict }, change) => {
  const replay = new Replay(interview)
  const linked = new LinkedPicture(result)
  const last = interview.run.questions.length + 1
  const player = new Player(step => change({ step }), 27000 / last)
  const asking = html('div', {}, replay.node, replayKey(true))
  const ending = html('div', {}, html('p', { kind: 'rule' }, conclusion), linked.node, html('p', { kind: 'note good' }, verdict))
  let begun = false

  function show(settings) {
    const step = player.set(settings.step, last)
    asking.hidden = step === last
    ending.hidden = step !== last
    if (step !== last) replay.show(interview.run, step)
    if (!begun && step === 0) player.play(false)
    begun = true
  }
  return { nodes: [player.node, asking, ending], show }
})
