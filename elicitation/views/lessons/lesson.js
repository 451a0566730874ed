// What all lessons share: their controls, and keeping the settings in the page's address.

// A knob is a setting. Its `name` is in the address, which teachers keep. It takes the values in
// its `options`, or any text that fits its `pattern`. One with no `control` is moved by the picture.
const buttons = (name, initial, label, options) => ({ name, initial, label, options, control: 'buttons' })
const slider = (name, initial, label, values) =>
  ({ name, initial, label, options: values.map(value => [value, about(value, 6)]), control: 'slider' })
const STEP = { name: 'step', initial: 0, options: upTo(41).map(step => [step]) }

/** The value that an address spells so, or undefined if the knob has none such. */
function readSetting(knob, text) {
  if (knob.pattern) return knob.pattern.test(text) ? text : undefined
  return knob.options.find(([value]) => String(value) === text)?.[0]
}

/** A slider for numbers, and a row of buttons for names. Its `show` takes the present value. */
function control(knob, change) {
  const values = knob.options.map(([value]) => value)
  if (knob.control === 'slider') {
    const oninput = event => change(values[event.target.valueAsNumber])
    const input = html('input', { type: 'range', min: 0, max: values.length - 1, 'aria-label': knob.label, oninput })
    const shown = html('b')
    function show(value) {
      input.value = values.indexOf(value)
      shown.textContent = knob.options[input.value][1]
      input.setAttribute('aria-valuetext', shown.textContent)
    }
    return { show, node: html('div', { kind: 'control' }, html('span', {}, `${knob.label}: `, shown), input) }
  }
  const keys = knob.options.map(([value, text]) => button(text, () => change(value)))
  const show = value => keys.forEach((each, index) => each.setAttribute('aria-pressed', values[index] === value))
  const row = html('div', { role: 'group', 'aria-label': knob.label }, ...keys)
  return { show, node: html('div', { kind: 'control' }, html('span', {}, knob.label), row) }
}

/**
 * Register a lesson. `build` is given the lesson's data and a function that changes settings. It
 * returns the `nodes` of its picture, and `show`, which is called with the settings at each change.
 */
function lesson(name, knobsOf, build) {
  function draw({ saved, data }) {
    const knobs = knobsOf(data)
    const address = { ...saved, ...Object.fromEntries(new URLSearchParams(location.search)) }
    const [settings, notices] = [{}, []]
    for (const knob of knobs) {
      const value = readSetting(knob, String(address[knob.name] ?? knob.initial))
      settings[knob.name] = value ?? knob.initial
      if (value !== undefined) continue
      const said = `The address has a value for “${knob.name}” that cannot be used, so the default is shown.`
      notices.push(html('p', { kind: 'note warning' }, said))
    }

    let pending
    function writeAddress() {
      const url = new URL(location.href)
      for (const knob of knobs) url.searchParams.set(knob.name, settings[knob.name])
      if (node.isConnected) history.replaceState(history.state, '', url)
    }
    function show() {
      for (const [knob, each] of controls) each.show(settings[knob.name])
      node.dataset.settings = JSON.stringify(settings) // The app's Save button reads them here.
      picture.show(settings)
    }
    function change(changes) {
      Object.assign(settings, changes)
      show()
      clearTimeout(pending) // Browsers limit how often an address may be rewritten.
      pending = setTimeout(writeAddress, 150)
    }

    const picture = build(data, change)
    const controls = knobs.filter(knob => knob.control).map(knob => [knob, control(knob, value => change({ [knob.name]: value }))])
    const panel = html('div', { kind: 'controls' }, ...controls.map(([, each]) => each.node))
    const node = html('div', { kind: `lesson-${name}` }, ...notices, panel, ...picture.nodes)
    show()
    return node
  }
  drawPictures({ [`lesson-${name}`]: draw })
}

/** The sentence that says what to notice. */
const remark = () => html('p', { kind: 'note info told', role: 'status' })
