//! Stops long work from outside, as Ctrl-C must in a program that goes on afterwards.
//!
//! Work is left by unwinding, so loops need no error path of their own, and temporary files are
//! removed on the way out. That needs the default `panic = "unwind"`.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Asking may be slow: Python has to take its lock to answer.
const INTERVAL: Duration = Duration::from_millis(50);

struct Watch {
    ask: Box<dyn Fn()>,
    due: Cell<Instant>,
}

struct Stopped<E>(E);

thread_local! {
    static WATCH: RefCell<Option<Rc<Watch>>> = const { RefCell::new(None) };
}

/// Runs `work`, and calls `ask` on this thread at its first [`checkpoint`] and every 50 ms from then
/// on. An error from `ask` ends the work. A model that it was changing is then not usable, and files
/// are as they were.
pub fn watch<R, E: Send + 'static>(
    ask: impl Fn() -> Result<(), E> + 'static,
    work: impl FnOnce() -> R,
) -> Result<R, E> {
    let ask = Box::new(move || ask().unwrap_or_else(|reason| stop(reason)));
    let outer = WATCH.replace(Some(Rc::new(Watch { ask, due: Instant::now().into() })));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    WATCH.set(outer);
    outcome.map_err(|payload| payload.downcast::<Stopped<E>>().unwrap_or_else(|other| resume_unwind(other)).0)
}

/// Ends the work of the [`watch`] around this call, whose error type must be `E`.
pub fn stop<E: Send + 'static>(reason: E) -> ! {
    resume_unwind(Box::new(Stopped(reason)))
}

/// A point at which work may end. Without a [`watch`] it costs one read of a thread-local.
#[inline]
pub fn checkpoint() {
    if let Some(watch) = WATCH.with_borrow(Option::clone)
        && Instant::now() >= watch.due.get()
    {
        (watch.ask)();
        watch.due.set(Instant::now() + INTERVAL);
    }
}
