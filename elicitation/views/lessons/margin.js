// Many studies each tune a threshold to a floor on recall. Each dot is what one finds on new cases.

const knobsOf = ({ sizes }) => [
  buttons('confidence', 'average', 'How sure to be', [['average', 'No margin'], ['80', '80%'], ['95', '95%'], ['99', '99%']]),
  slider('positives', 100, 'Positive cases in each study', sizes),
]

lesson('margin', knobsOf, ({ floor, studies }) => {
  const ENDS = [0.84, 1]
  const COLUMNS = 64
  const said = remark()
  let before, now

  /** Each study's place in a pile of dots. A column ends exactly at the floor. */
  function piled(recalls) {
    const heights = {}
    const width = (ENDS[1] - ENDS[0]) / COLUMNS
    const places = recalls.map(recall => {
      const column = Math.floor((Math.max(recall, ENDS[0]) - floor) / width)
      heights[column] = (heights[column] ?? 0) + 1
      return [floor + (column + 0.5) * width, heights[column]]
    })
    const tallest = Math.max(...Object.values(heights), 18)
    return places.map(([x, height]) => [x, height / tallest])
  }

  const plot = new Plot('alone', 'The recall on new cases of each of 200 studies', () => {
    plot.axes({ ends: ENDS, spell: percent, title: 'Recall on new cases →' }, { ends: [0, 1.2], ticks: [], title: 'Each dot is one study' })
    plot.rectangle([ENDS[0], floor], [0, 1.2], 'barred')
    plot.line([[floor, 0], [floor, 1.2]], 'out')
    plot.label([floor, 1.15], `the floor, ${percent(floor)}`, 'out', [-0.4, 0])
    plot.line([[now.aim, 0], [now.aim, 1.2]], 'other')
    plot.label([now.aim, 1.15], 'aim', 'quiet', [0.4, 0])
    const radius = Math.min(0.42, plot.width / plot.em / COLUMNS / 1.8)
    now.places.forEach((to, study) => {
      const at = to.map((value, axis) => mix(before.places[study][axis], value, progress.value))
      plot.dot(at, at[0] >= floor ? 'accent' : 'out', radius)
    })
  })
  const progress = new Glide(1, () => plot.redraw())

  function show({ positives, confidence }) {
    const chosen = studies[`${positives} ${confidence}`]
    const next = { ...chosen, places: piled(chosen.recalls) }
    before = now ?? next
    now = next
    progress.value = 0
    progress.to(1, 600)
    const held = chosen.recalls.filter(recall => recall >= floor).length
    said.textContent = `Each study finds ${percent(chosen.aim, 3)} of its own ${amount(positives)} positive cases. On new cases the floor holds in ` +
      `${held} of the ${chosen.recalls.length}, and the mean rule flags ${percent(chosen.alarms)} of the negative ones. ` +
      (confidence === 'average' ? 'With no margin, that is a matter of luck.' : 'With more cases the margin shrinks, and so does its price.')
  }
  return { nodes: [plot.node, said], show }
})
