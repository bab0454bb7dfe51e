package keystress.load;

import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.util.IOUtils;

/** An operator of keystress's own, which keeps sums and reports them. */
abstract class ReportingOperator<IN> extends AbstractStreamOperator<Object>
        implements OneInputStreamOperator<IN, Object> {
    transient Sums sums;
    transient Reporter reporter;

    private final Link link;
    private final int node;

    ReportingOperator(Link link, int node) {
        this.link = link;
        this.node = node;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        sums = new Sums(context.getOperatorStateStore());
    }

    @Override
    public void open() throws Exception {
        reporter = new Reporter(link, node, getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        sums.save();
    }

    Report lastReport() throws Exception {
        return sums.report();
    }

    @Override
    public void finish() throws Exception {
        Report report = lastReport();
        report.last = true;
        reporter.sendAndAwait(report);
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeQuietly(reporter);
        super.close();
    }
}
