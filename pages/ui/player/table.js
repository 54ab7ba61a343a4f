// The table of iterations. Only the rows in view exist, since a run may have thousands.

const ROW_HEIGHT = 28

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

class IterationTable {
  constructor({ columns, rows }, goTo) {
    Object.assign(this, { columns, rows, goTo, current: -1, body: element("tbody") })
    const head = columns.map(({ label, colour }) => {
      const cell = element("th", { scope: "col" }, label)
      cell.style.borderColor = colour
      return cell
    })
    const table = element("table", { ariaLabel: "Every iteration" }, element("thead", {}, element("tr", {}, ...head)), this.body)
    this.element = element("div", { className: "iterations", onscroll: () => this.fill() }, table)
  }

  follow(iteration) {
    const row = this.rows.findLastIndex(cells => cells[0] <= iteration)
    if (row === this.current) return
    this.current = row
    if (!this.made) this.fill() // It cannot scroll while it is empty.
    const { scrollTop, clientHeight } = this.element
    this.element.scrollTop = clamp(scrollTop, (row + 3) * ROW_HEIGHT - clientHeight, row * ROW_HEIGHT)
    this.fill()
  }

  fill() {
    const first = Math.max(Math.floor(this.element.scrollTop / ROW_HEIGHT) - 2, 0)
    const last = Math.min(first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 4, this.rows.length)
    const gap = rows => element("tr", { style: `height: ${rows * ROW_HEIGHT}px` })
    const old = this.made ?? new Map()
    this.made = new Map(this.rows.slice(first, last).map(cells => [cells, old.get(cells) ?? this.rowOf(cells)]))
    for (const [cells, row] of this.made) row.ariaCurrent = cells === this.rows[this.current] ? "true" : null
    this.body.replaceChildren(gap(first), ...this.made.values(), gap(this.rows.length - last))
  }

  rowOf(cells) {
    const texts = cells.map((cell, at) => (cell === null ? "" : written(cell, this.columns[at].decimals)))
    return element("tr", { onclick: () => this.goTo(cells[0]) }, ...texts.map(text => element("td", {}, text)))
  }
}
