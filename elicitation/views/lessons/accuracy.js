// Three spam filters, ranked by accuracy and by harm.

const knobsOf = () => [slider('cost', 1, 'One lost e-mail is as bad as this much spam', [1, 2, 3, 5, 10, 20])]

lesson('accuracy', knobsOf, ({ filters }) => {
  const said = remark()
  const rows = filters.map(({ name, accuracy, spam, lost }) => {
    const bars = [html('i', { kind: 'fn' }), html('i', { kind: 'fp' })]
    const [total, sumOfHarm] = [html('b'), html('small')]
    const title = html('div', {}, html('b', {}, name), html('span', {}, `${percent(accuracy)} accurate`))
    const node = html('div', { kind: 'filter' }, title, html('div', {}, html('div', { kind: 'harm' }, ...bars, total), sumOfHarm))
    function show(cost, most, least) {
      const harm = spam + cost * lost
      bars[0].style.width = `${(85 * spam) / most}%`
      bars[1].style.width = `${(85 * cost * lost) / most}%`
      total.textContent = amount(harm)
      sumOfHarm.replaceChildren(
        html('span', { kind: 'fn' }, `${spam} spam let through`), ' + ',
        html('span', { kind: 'fp' }, `${cost} × ${lost} real e-mails lost`), harm === least ? ': the least harm' : '',
      )
      node.classList.toggle('wm-chosen', harm === least)
    }
    return { node, show }
  })

  function show({ cost }) {
    const harms = filters.map(({ spam, lost }) => spam + cost * lost)
    const best = cheapest(harms, harm => harm)
    rows.forEach(row => row.show(cost, Math.max(...harms), harms[best]))
    said.textContent = `The eager filter is the most accurate, though it loses ${filters[0].lost} of your 100 real e-mails. ` + (
      best ? `The ${filters[best].name.toLowerCase()} one does less harm, and accuracy cannot see that.`
        : 'It also does the least harm, but only while a lost e-mail hardly matters.')
  }
  return { nodes: [...rows.map(row => row.node), said], show }
})
