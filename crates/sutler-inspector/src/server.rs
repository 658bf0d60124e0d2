//! Accepts connections, and answers one request on each.
//!
//! Each has a thread and deadlines of its own, so a slow client holds up nothing else.

mod guard;
mod http;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sutler::{Error, ErrorKind, Result};

use crate::reply::{HttpError, Reply};
use crate::routes;
use crate::session::{Session, spawn};
pub(crate) use http::Request;

const MAX_CONNECTIONS: usize = 64;

pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    is_stopping: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    pub(crate) fn start(port: u16, session: Arc<Session>) -> Result<Self> {
        let cannot_listen = |cause: io::Error| {
            let error = |cause: String| Error::new(ErrorKind::Io, cause);
            match cause.kind() {
                io::ErrorKind::AddrInUse => error(format!("the inspector's port {port} is in use"))
                    .with_remedy(
                        "close the other program, or choose another port; 0 is any free one",
                    ),
                _ => error(format!("the inspector cannot listen on port {port}: {cause}")),
            }
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let is_stopping = Arc::new(AtomicBool::new(false));
        let stop = is_stopping.clone();
        let acceptor = spawn(move || accept(&listener, &session, &stop))?;
        Ok(Self { address, is_stopping, acceptor: Some(acceptor) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopping.store(true, SeqCst);
        // Only a connection wakes a thread that is in `accept`.
        if TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).is_ok()
            && let Some(acceptor) = self.acceptor.take()
        {
            _ = acceptor.join();
        }
    }
}

fn accept(listener: &TcpListener, session: &Arc<Session>, is_stopping: &AtomicBool) {
    let open = Arc::new(());
    for stream in listener.incoming().take_while(|_| !is_stopping.load(SeqCst)) {
        match stream {
            // The process may be out of descriptors for a while.
            Err(_) => thread::sleep(Duration::from_millis(50)),
            // This fits in the socket's buffer, so it does not wait for the client.
            Ok(stream) if Arc::strong_count(&open) > MAX_CONNECTIONS => {
                let busy = HttpError::new(503, format!("{MAX_CONNECTIONS} connections are open"));
                _ = http::send(&stream, &busy.into(), true);
            }
            Ok(stream) => {
                let (session, counted) = (session.clone(), open.clone());
                _ = spawn(move || {
                    serve_connection(&stream, &session);
                    drop(counted);
                });
            }
        }
    }
}

fn serve_connection(stream: &TcpStream, session: &Session) {
    _ = match http::receive(stream) {
        Ok(None) => Ok(()),
        Ok(Some(request)) => {
            http::send(stream, &answer(&request, session), request.method != "HEAD")
        }
        Err(error) => http::send_error_and_drain(stream, error),
    };
}

fn answer(request: &Request, session: &Session) -> Reply {
    let attempt = || {
        guard::authorize(request, &session.token)?;
        routes::answer(request, session)
    };
    // The facts and previews of a game's own kinds run here.
    catch_unwind(AssertUnwindSafe(attempt))
        .unwrap_or_else(|_| Err(HttpError::new(500, "this panicked; see the game's output")))
        .unwrap_or_else(Reply::from)
}
