import java.util.Map;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.core.KeywordTokenizer;
import org.elasticsearch.index.analysis.TokenFilterFactory;
import org.elasticsearch.index.analysis.TokenizerFactory;
import org.elasticsearch.indices.analysis.AnalysisModule.AnalysisProvider;
import org.elasticsearch.plugins.AnalysisPlugin;
import org.elasticsearch.plugins.Plugin;

/**
 * The index that stores API keys names a tokenizer and two filters that Elasticsearch's test
 * distribution lacks. They serve only searches for e-mail addresses, so any will do.
 */
public final class AnalyzerNames extends Plugin implements AnalysisPlugin {
  private record Unchanged(String name) implements TokenFilterFactory {
    @Override
    public TokenStream create(TokenStream tokens) {
      return tokens;
    }
  }

  @Override
  public Map<String, AnalysisProvider<TokenizerFactory>> getTokenizers() {
    return Map.of(
        "uax_url_email",
        (index, environment, name, settings) ->
            TokenizerFactory.newFactory(name, KeywordTokenizer::new));
  }

  @Override
  public Map<String, AnalysisProvider<TokenFilterFactory>> getTokenFilters() {
    AnalysisProvider<TokenFilterFactory> unchanged =
        (index, environment, name, settings) -> new Unchanged(name);
    return Map.of("unique", unchanged, "pattern_capture", unchanged);
  }
}
