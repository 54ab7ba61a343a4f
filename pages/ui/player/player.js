// The player: its buttons, its clock and its gestures. It computes no step of EM, and is silent while it plays.

const FIRST_STEP = 600 // milliseconds. Later steps are quicker, as they change less.
const WHOLE_TAIL = 9000 // milliseconds for a long run's crawl
const PAUSE_AT_END = 1800
const QUIET = 300 // milliseconds without a gesture, after which the page is told
const PHASES = ["M step: the curves refit the colours", "E step: the data take their responsibilities"]

const players = new WeakMap()

class Panel {
  constructor(reel, player, isFirst) {
    this.player = player
    this.canvas = element("canvas", { role: "img", ariaLabel: `The mixture over ${reel.axes[0].name}` })
    this.picture = new Picture(reel, this.canvas)
    this.score = element("span", { className: "score" })
    this.parameters = element("div", { className: "parameters" })
    const { canDrag, canClick } = player.show
    const kinds = !isFirst || !canDrag ? ["mean"] : reel.isPlane ? ["mean", "width", "height"] : ["mean", "width"]
    this.handles = reel.colours.map((colour, j) => kinds.map((kind, at) => this.handle(kind, at, j, colour, isFirst && canDrag)))
    if (isFirst && canClick) Object.assign(this.canvas, { onclick: event => this.click(event), className: "clickable" })
    const heading = element("div", { className: "heading" }, element("b", {}, reel.title), this.score)
    const ground = element("div", { className: "ground" }, this.canvas, ...this.handles.flat())
    this.element = element("div", { className: "panel" }, heading, this.parameters, ground)
  }

  handle(kind, at, j, colour, canDrag) {
    const handle = element("div", { className: `handle ${kind}` }, kind === "mean" ? j + 1 : "")
    handle.style.background = colour
    if (!canDrag) return handle
    handle.classList.add("draggable")
    handle.title = `Drag the ${kind} of component ${j + 1}`
    handle.onpointerdown = event => {
      handle.setPointerCapture(event.pointerId)
      this.player.hold()
      const shapes = this.picture.shapesAt(this.player.position)
      const grip = this.placeOf(event).map((share, axis) => share - this.picture.handles(shapes[j])[at][axis])
      handle.onpointermove = move => {
        const place = this.placeOf(move).map((share, axis) => share - grip[axis])
        const upright = shapes.map(shape => this.picture.dragged(shape, 0, shape.slice(1, 3)))
        this.moved = upright.with(j, this.picture.dragged(shapes[j], at, place))
        this.player.draw()
      }
    }
    handle.onlostpointercapture = () => {
      handle.onpointermove = null
      const [, x, y, a, , c] = this.moved?.[j] ?? []
      if (this.moved) this.player.tell({ kind: "drag", iteration: this.player.iteration, component: j, centre: [x, y], spread: [a, c] })
    }
    return handle
  }

  placeOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect()
    return this.picture.fromPixels([clamp(clientX - left, 0, this.picture.width), clamp(clientY - top, 0, this.picture.height)])
  }

  click(event) {
    this.player.hold()
    this.player.tell({ kind: "click", place: this.placeOf(event) })
  }

  draw(position) {
    const { picture } = this
    const step = Math.min(Math.round(position) >> 1, picture.last)
    const shapes = this.moved ?? picture.shapesAt(position)
    picture.draw(position, shapes)
    let score = written(picture.scores[step], 2)
    if (this.moved) {
      const change = picture.logDensity(shapes) - picture.logDensity(picture.shapes[step])
      score = picture.probes.length ? `≈ ${written(picture.scores[step] + change, 1)}` : "…"
    }
    this.score.textContent = picture.score ? `${picture.score} ${score}` : ""
    shapes.forEach((shape, j) => {
      const places = picture.handles(shape).map(picture.toPixels)
      this.handles[j].forEach((handle, at) => {
        const [x, y] = places[at]
        handle.style.translate = `${clamp(x, picture.box.left, picture.box.right)}px ${clamp(y, picture.box.top, picture.box.bottom)}px`
      })
    })
    if (this.player.panels.length === 1 && picture.k <= 4) this.parameters.replaceChildren(...shapes.map(this.describe))
  }

  describe = ([weight, x, y, a], j) => {
    const { axes, inUnits, isPlane, colours } = this.picture
    const width = axis => axes[axis].span[1] - axes[axis].span[0]
    const at = (axis, share) => written(inUnits(axis, share), Math.max(0, 3 - Math.floor(Math.log10(width(axis)))))
    const sd = a * width(0)
    const rest = isPlane ? `(${at(0, x)}, ${at(1, y)})` : `${at(0, x)}  σ ${written(sd, Math.max(0, 2 - Math.floor(Math.log10(sd))))}`
    return element("span", { style: `border-color: ${colours[j]}` }, `w ${weight.toFixed(2)}  μ ${rest}`)
  }
}

class Player {
  constructor(root) {
    this.root = root
    this.told = []
    this.onKey = event => this.press(event)
    this.watcher = new ResizeObserver(() => this.resize())
    this.watcher.observe(root)
    addEventListener("keydown", this.onKey)
  }

  close() {
    this.hold()
    this.watcher.disconnect()
    removeEventListener("keydown", this.onKey)
  }

  // The page calls this on each of its runs. A position that this player told it is not news.
  update(show, send) {
    const isNew = show.id !== this.show?.id
    const isNews = isNew || (show.position !== this.show.position && !this.told.includes(show.position))
    Object.assign(this, { show, send })
    if (isNew) this.build()
    if (isNews) {
      this.position = this.target = Math.min(show.position, this.end)
      this.told = []
      this.hold()
    }
    this.resize()
    if (isNews && show.plays && !matchMedia("(prefers-reduced-motion)").matches) this.play()
  }

  build() {
    const { reels, table, hasControls, height } = this.show
    this.panels = reels.map((reel, at) => new Panel(reel, this, at === 0))
    this.end = 2 * Math.max(...this.panels.map(panel => panel.picture.last)) + 1
    this.table = table && new IterationTable(table, iteration => this.jump(2 * iteration + 1))
    this.controls ??= this.makeControls()
    this.slider.max = this.end >> 1
    const pictures = element("div", { className: "pictures" }, ...this.panels.map(panel => panel.element))
    const stage = element("div", { className: "stage" }, pictures, ...(table ? [this.table.element] : []))
    this.root.querySelector(".stage")?.remove()
    this.root.append(stage)
    if (hasControls && !this.controls.isConnected) this.root.prepend(this.controls)
    Object.assign(this.root.dataset, { panels: reels.length })
    this.root.style.setProperty("--height", height)
  }

  makeControls() {
    const button = (label, key, onclick) => element("button", { type: "button", title: `Key: ${key}`, onclick }, label)
    this.buttons = {
      reset: button("Reset", "0", () => this.jump(0)),
      e: button("E step", "E or →", () => this.step(0)),
      m: button("M step", "M or →", () => this.step(1)),
      play: button("Play", "space", () => (this.isPlaying ? this.glide(Math.ceil(this.position)) : this.play())),
    }
    this.slider = element("input", { type: "range", min: 0, ariaLabel: "Iteration", oninput: () => this.jump(2 * this.slider.value + 1) })
    this.caption = element("output", {})
    return element("div", { className: "controls" }, ...Object.values(this.buttons), this.slider, this.caption)
  }

  press(event) {
    const focused = event.composedPath()[0]
    const isOurs = this.root.contains(focused)
    const takers = `input, textarea, select, canvas, [role=dialog]${event.key.length > 1 ? ", [role=slider], [role=tab]" : ""}`
    const isElsewhere = !isOurs && focused.closest(takers)
    if (!this.show.hasControls || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return
    const act = {
      e: () => this.step(0),
      m: () => this.step(1),
      0: () => this.jump(0),
      " ": !isOurs && focused.closest("button:not([role=tab]), a, summary") ? null : this.buttons.play.onclick,
      arrowright: () => this.glide(this.target + 1),
      arrowleft: () => this.glide(this.target - 1),
    }[event.key.toLowerCase()]
    if (!act) return
    event.preventDefault()
    act()
  }

  get iteration() {
    return Math.min(Math.round(this.position) >> 1, this.panels[0].picture.last)
  }

  // The E step is due at even positions, and the M step at odd ones.
  step(parity) {
    const from = this.isPlaying ? Math.ceil(this.position) : this.target
    this.glide(from % 2 === parity ? from + 1 : from)
  }

  hold() {
    cancelAnimationFrame(this.frame)
    clearTimeout(this.timer)
    this.isPlaying = false
    this.position = this.target = Math.round(this.position)
  }

  jump(position) {
    this.hold()
    this.position = position
    this.glide(position)
  }

  play() {
    if (this.position >= this.end) this.position = 0
    this.glide(this.end, true)
  }

  glide(target, isPlaying = false) {
    cancelAnimationFrame(this.frame)
    clearTimeout(this.timer)
    for (const panel of this.panels) panel.moved = null // A drag that changed nothing brings no new film.
    Object.assign(this, { target: clamp(target, 0, this.end), isPlaying })
    let before = performance.now()
    const advance = () => {
      const now = performance.now()
      const left = this.target - this.position
      const pace = isPlaying ? this.stepTime() : FIRST_STEP / Math.max(1.3, 2 * Math.abs(left))
      this.position += clamp(left, -(now - before) / pace, (now - before) / pace)
      before = now
      if (Math.abs(this.target - this.position) > 1e-9) this.frame = requestAnimationFrame(advance)
      else this.arrive()
      this.draw()
    }
    advance()
  }

  stepTime() {
    return Math.max(FIRST_STEP * 0.9 ** this.position, Math.min(WHOLE_TAIL / this.end, FIRST_STEP / 3))
  }

  arrive() {
    this.position = this.target
    if (this.isPlaying && this.show.loops) {
      this.timer = setTimeout(() => this.play(), PAUSE_AT_END)
      return
    }
    this.isPlaying = false
    if (this.show.reportsPosition) this.timer = setTimeout(() => this.tell({ kind: "stop", position: this.position }), QUIET)
  }

  tell(gesture) {
    this.told = [...this.told.slice(-4), gesture.position]
    this.send("gesture", { ...gesture, id: this.show.id })
  }

  resize() {
    if (!this.panels) return
    const { color, fontFamily } = getComputedStyle(this.root)
    this.panels.forEach(panel => panel.picture.resize(color, fontFamily))
    this.draw()
    this.table?.fill()
  }

  draw() {
    const { position, target, buttons, isPlaying } = this
    for (const panel of this.panels) panel.draw(position)
    const iteration = Math.ceil(position) >> 1
    const isBlur = isPlaying && position < this.end && this.stepTime() < FIRST_STEP / 3
    const phase = position === 0 ? "The start. Next: the E step" : isBlur ? "E and M take turns" : PHASES[Math.ceil(position) % 2]
    this.caption.replaceChildren(element("b", {}, `Iteration ${iteration}`), element("span", {}, phase))
    this.slider.value = iteration
    buttons.play.textContent = isPlaying ? "Pause" : "Play"
    buttons.e.ariaDisabled = !isPlaying && target % 2 === 1
    buttons.m.ariaDisabled = !isPlaying && (target % 2 === 0 || target === this.end)
    this.root.classList.toggle("playing", isPlaying)
    this.table?.follow(iteration)
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".player")
  if (!players.has(root)) players.set(root, new Player(root))
  players.get(root).update(data, setTriggerValue)
  return () => {
    players.get(root)?.close()
    players.delete(root)
  }
}
