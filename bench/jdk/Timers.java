import java.util.Random;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Schedules a request's timeout and cancels it, while `pending` other timers are one to two hours away. */
record Timers(int pending) implements Bench.Contestant {
    private static final int HOUR_MILLIS = 3_600_000;

    @Override
    public void measure(Sample result) throws Exception {
        ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(1);
        timers.setRemoveOnCancelPolicy(true);
        Runnable nothing = () -> {};
        Random random = new Random(1);
        for (int i = 0; i < pending; i++) {
            timers.schedule(nothing, HOUR_MILLIS + random.nextInt(HOUR_MILLIS), TimeUnit.MILLISECONDS);
        }
        result.repeat(result.size, () -> {
            int cancelled = 0;
            for (int i = 0; i < result.size; i++) {
                if (timers.schedule(nothing, 30, TimeUnit.SECONDS).cancel(false)) cancelled++;
            }
            Sample.checkEqual(cancelled, result.size, "timers cancelled");
        });
        Sample.checkEqual(timers.getQueue().size(), pending, "timers pending");
        timers.getQueue().clear();
        timers.shutdownNow();
    }
}
