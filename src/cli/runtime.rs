//! The async runtime, started on demand.

use anyhow::Result;

/// Runs `work` to its end. Only commands that use the network pay for a runtime.
pub(super) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(48)
        .build()?;
    let result = runtime.block_on(work);
    // An abandoned git transfer must not hold the process.
    runtime.shutdown_background();
    result
}
