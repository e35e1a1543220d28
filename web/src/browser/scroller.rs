//! Ties a [`Viewport`] to a scrolling element.
//!
//! The element holds a `.canvas`, which gives the scrollbar its length, and in that a sticky
//! `.window`, in which the visible rows are drawn.

use std::ops::Range;

use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Event, HtmlElement, ResizeObserver, WheelEvent};

use crate::model::viewport::Viewport;

#[derive(Clone, Copy)]
pub struct Scroller {
    pub viewport: RwSignal<Viewport>,
    pub visible: Memo<Range<u64>>,
    /// What is in view from left to right, in pixels.
    pub across: RwSignal<Range<u32>>,
    row_height: u64,
    header_height: u64,
    attached: StoredValue<Option<Attached>, LocalStorage>,
}

struct Attached {
    element: HtmlElement,
    /// Where we last saw or put the scrollbar, which tells the user's moves from our own.
    scroll_top: i32,
    observer: ResizeObserver,
    listener: Closure<dyn Fn(Event)>,
    _on_resize: Closure<dyn Fn()>,
}

const EVENTS: [&str; 3] = ["scroll", "scrollend", "wheel"];

impl Drop for Attached {
    fn drop(&mut self) {
        self.observer.disconnect();
        for name in EVENTS {
            _ = self.element.remove_event_listener_with_callback(name, self.listener.as_ref().unchecked_ref());
        }
    }
}

impl Scroller {
    pub fn new(row_height: u64, header_height: u64) -> Self {
        let viewport = RwSignal::new(Viewport::new(row_height));
        let visible = Memo::new(move |_| viewport.read().visible());
        Self {
            viewport,
            visible,
            across: RwSignal::new(0..0),
            row_height,
            header_height,
            attached: StoredValue::new_local(None),
        }
    }

    /// Takes over `element`, in place of any earlier one.
    pub fn attach(self, element: HtmlElement) {
        let on_resize = Closure::<dyn Fn()>::new(move || self.measure());
        let Ok(observer) = ResizeObserver::new(on_resize.as_ref().unchecked_ref()) else { return };
        observer.observe(&element);
        let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| match event.type_().as_str() {
            "wheel" => self.on_wheel(event.unchecked_ref()),
            "scroll" => self.on_scroll(),
            _ => self.settle(),
        });
        for name in EVENTS {
            _ = element.add_event_listener_with_callback(name, listener.as_ref().unchecked_ref());
        }
        set_length(&element, "--row-height", self.row_height);
        set_length(&element, "--header-height", self.header_height);
        self.attached.set_value(Some(Attached { element, scroll_top: 0, observer, listener, _on_resize: on_resize }));
        self.measure();
    }

    /// Changes the viewport, and brings the scrollbar along.
    pub fn change(self, change: impl FnOnce(&mut Viewport)) {
        // The browser may have scrolled since its last event.
        self.on_scroll();
        self.viewport.update(change);
        self.place_scrollbar();
    }

    /// Places the element that holds the visible rows.
    pub fn rows_style(self) -> String {
        format!("translate:0 -{}px", self.viewport.read().overhang())
    }

    /// Scrolls sideways as little as shows `span`.
    pub fn reveal_across(self, span: Range<u32>) {
        let view = self.across.get_untracked();
        let left = view.start.max(span.end.saturating_sub(view.end - view.start)).min(span.start);
        self.element().inspect(|element| element.set_scroll_left(left as i32));
    }

    fn element(self) -> Option<HtmlElement> {
        let element = self.attached.read_value().as_ref()?.element.clone();
        element.is_connected().then_some(element)
    }

    fn measure(self) {
        let Some(element) = self.element() else { return };
        let height = element.client_height() as u64;
        set_length(&element, "--window-height", height);
        self.change(|viewport| viewport.set_height(height.saturating_sub(self.header_height)));
    }

    fn place_scrollbar(self) {
        let Some(element) = self.element() else { return };
        let viewport = self.viewport.get_untracked();
        set_length(&element, "--canvas-height", viewport.canvas_height() + self.header_height);
        if element.scroll_top() != viewport.canvas_top() as i32 {
            element.set_scroll_top(viewport.canvas_top() as i32);
        }
        self.note_scroll_top(&element);
    }

    /// Records where the scrollbar is, and returns where it was.
    fn note_scroll_top(self, element: &HtmlElement) -> Option<i32> {
        self.attached
            .write_value()
            .as_mut()
            .map(|attached| std::mem::replace(&mut attached.scroll_top, element.scroll_top()))
    }

    fn on_scroll(self) {
        let Some(element) = self.element() else { return };
        let left = element.scroll_left().max(0) as u32;
        self.across.set(left..left + element.client_width() as u32);
        let to = element.scroll_top();
        if let Some(from) = self.note_scroll_top(&element).filter(|&from| from != to) {
            self.viewport.update(|viewport| viewport.canvas_scrolled(from.max(0) as u64, to.max(0) as u64));
        }
    }

    /// Small moves on a shortened canvas leave the scrollbar astray.
    fn settle(self) {
        self.change(|_| {});
    }

    /// On a shortened canvas, the browser's own scrolling would turn a flick into a leap.
    fn on_wheel(self, event: &WheelEvent) {
        let viewport = self.viewport.get_untracked();
        if !viewport.is_shortened() || event.ctrl_key() || event.shift_key() {
            return;
        }
        event.prevent_default();
        let unit = match event.delta_mode() {
            WheelEvent::DOM_DELTA_LINE => self.row_height,
            WheelEvent::DOM_DELTA_PAGE => self.row_height * viewport.rows_per_page(),
            _ => 1,
        } as f64;
        self.element().inspect(|element| element.scroll_by_with_x_and_y(event.delta_x() * unit, 0.0));
        self.change(|viewport| viewport.move_by((event.delta_y() * unit).round() as i64));
    }
}

fn set_length(element: &HtmlElement, property: &str, pixels: u64) {
    _ = HtmlElement::style(element).set_property(property, &format!("{pixels}px"));
}
