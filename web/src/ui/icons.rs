//! Line icons, each one path on a 16-pixel square.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Icon(&'static str);

pub const ALERT: Icon = Icon("M8 2.2 14.3 13.3H1.7zM8 6.6v3M8 11.5v.1");
pub const ARROW: Icon = Icon("M3 8h10M9 4l4 4-4 4");
pub const ASCENDING: Icon = Icon("M8 13V3M4.5 6.5 8 3l3.5 3.5");
pub const CHART: Icon = Icon("M2.5 2.5v11h11M5.8 11V8M9 11V4.5M12.2 11V6.5");
pub const CHECK: Icon = Icon("m3.2 8.4 3.2 3.2 6.4-7.2");
pub const CLOSE: Icon = Icon("m4.5 4.5 7 7m0-7-7 7");
pub const CODE: Icon = Icon("m3 4.5 3.5 3.5L3 11.5M8.5 12H13");
pub const DESCENDING: Icon = Icon("M8 3v10M4.5 9.5 8 13l3.5-3.5");
pub const DOWNLOAD: Icon = Icon("M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10");
pub const FILTER: Icon = Icon("M2.5 4.5h11M4.5 8h7M6.5 11.5h3");
pub const FLASK: Icon = Icon("M5.5 2h5M6.5 2v4.3L2.9 12.5a1 1 0 0 0 .9 1.5h8.4a1 1 0 0 0 .9-1.5L9.5 6.3V2M4.4 10h7.2");
pub const FOLDER: Icon = Icon("M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z");
pub const HIDE: Icon = Icon("M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM3 13.5l10-11");
pub const HISTORY: Icon = Icon("M2.3 8A5.8 5.8 0 1 0 4 3.9L2.3 5.6m0-3v3h3M8.1 5v3.2l2.2 1.3");
pub const LEFT: Icon = Icon("M9.8 4 5.8 8l4 4");
pub const LINK: Icon = Icon("m6.2 9.8 3.6-3.6M7.3 4.4l1-1a3 3 0 0 1 4.3 4.3l-1 1M8.7 11.6l-1 1a3 3 0 0 1-4.3-4.3l1-1");
pub const PACKAGE: Icon = Icon("M2 3h12v3H2zM3 6v7h10V6M6.5 8.7h3");
pub const PLANE: Icon = Icon("M14 2 2 6.8l4.8 2.4L9.2 14zM14 2 6.8 9.2");
pub const PLAY: Icon = Icon("M5 3.2v9.6L12.5 8z");
pub const RIGHT: Icon = Icon("m6.2 4 4 4-4 4");
pub const SEARCH: Icon = Icon("M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8 3.2 3.2");
pub const STOP: Icon = Icon("M4.5 4.5h7v7h-7z");
pub const TABLE: Icon =
    Icon("M2 4a1 1 0 0 1 1-1h10a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1zM2 6.5h12M6.3 6.5V13");
pub const THEME: Icon =
    Icon("M8 2.2a5.8 5.8 0 1 0 0 11.6A5.8 5.8 0 0 0 8 2.2v11.6M8 6.3l3-3M8 9.5l4.7-4.7M8 12.7l5.7-5.7");
pub const TRASH: Icon = Icon("M2.8 4.3h10.4M6.2 4.3V2.5h3.6v1.8M4.2 4.3l.6 9.2h6.4l.6-9.2");
pub const UPLOAD: Icon = Icon("M8 10.2V2.6M5 5.5l3-3 3 3M2.5 10v3.5h11V10");
pub const VIEW: Icon =
    Icon("M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.2a1.8 1.8 0 1 0 0 3.6 1.8 1.8 0 0 0 0-3.6z");
pub const WIDEN: Icon = Icon("M2 8h12M4.5 5.5 2 8l2.5 2.5m7-5L14 8l-2.5 2.5");
pub const ZOOM_IN: Icon = Icon("M4 8h8M8 4v8");
pub const ZOOM_OUT: Icon = Icon("M4 8h8");

pub fn icon(Icon(path): Icon) -> AnyView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=path />
        </svg>
    }
    .into_any()
}

/// The drawing is in `index.html`, which shows it before this module has loaded.
pub fn logo() -> AnyView {
    view! { <svg class="logo" aria-hidden="true" inner_html=r##"<use href="#logo"/>"## /> }.into_any()
}
