// What all lessons share: their controls, and keeping the settings in the page's address.

/** The value that an address spells so, or undefined if the knob has none such. */
function readSetting(knob, text) {
  if (knob.pattern) return new RegExp(`^(${knob.pattern})$`).test(text) ? text : undefined
  return knob.options.find(([value]) => String(value) === text)?.[0]
}

/** A slider for numbers, and a row of buttons for names. Its `show` takes the present value. */
function control(knob, change) {
  const values = knob.options.map(([value]) => value)
  if (knob.control === 'slider') {
    const oninput = event => change(values[event.target.valueAsNumber])
    const slider = html('input', { type: 'range', min: 0, max: values.length - 1, 'aria-label': knob.label, oninput })
    const shown = html('b')
    function show(value) {
      slider.value = values.indexOf(value)
      shown.textContent = knob.options[slider.value][1]
      slider.setAttribute('aria-valuetext', shown.textContent)
    }
    return { show, node: html('div', { kind: 'control' }, html('span', {}, `${knob.label}: `, shown), slider) }
  }
  const buttons = knob.options.map(([value, text]) => button(text, () => change(value)))
  const show = value => buttons.forEach((each, index) => each.setAttribute('aria-pressed', values[index] === value))
  const row = html('div', { role: 'group', 'aria-label': knob.label }, ...buttons)
  return { show, node: html('div', { kind: 'control' }, html('span', {}, knob.label), row) }
}

/**
 * Register a lesson. `build` is given the lesson's data and a function that changes settings. It
 * returns the `nodes` of its picture, and `show`, which is called with the settings at each change.
 */
function lesson(name, build) {
  function draw({ knobs, asked, data }) {
    const address = { ...asked, ...Object.fromEntries(new URLSearchParams(location.search)) }
    const [settings, notices] = [{}, []]
    for (const knob of knobs) {
      const value = readSetting(knob, address[knob.name] ?? String(knob.default))
      settings[knob.name] = value ?? knob.default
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
